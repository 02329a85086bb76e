#include "net/key.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system.h"
#include "base/typed.h"

Key key_random(void)
{
    Key key;
    random_bytes(key.bytes, sizeof key.bytes);
    return key;
}

Key key_derive(const Key *parent, const char *identity)
{
    Key key;
    insist(HMAC(EVP_sha256(), parent->bytes, sizeof parent->bytes, (const uint8_t *)identity,
                strlen(identity), key.bytes, NULL) != NULL);
    return key;
}

bool key_read(const char *path, Key *key, Error *error)
{
    SCRATCH(scratch);
    Bytes text;
    if (!read_file(&scratch, path, MIB, &text, error))
        return false;
    size_t length = 0;
    bool valid = tidy_text_file(&text, error) &&
                 OPENSSL_hexstr2buf_ex(key->bytes, sizeof key->bytes, &length, trim((char *)text.data), '\0');
    OPENSSL_cleanse(text.data, text.len);
    return (valid && length == sizeof key->bytes) ||
           fail(error, "%s is not a key: one line of %zu hexadecimal digits", path, 2 * sizeof key->bytes);
}

bool key_write(const char *path, const Key *key, Error *error)
{
    char text[2 * sizeof key->bytes + 1];
    insist(OPENSSL_buf2hexstr_ex(text, sizeof text, NULL, key->bytes, sizeof key->bytes, '\0'));
    text[sizeof text - 1] = '\n';
    return write_file(path, (Bytes){sizeof text, (uint8_t *)text}, 0600, SURVIVE_POWER_CUT, error);
}

Credentials credentials_of(const char *node, bool at_home)
{
    Credentials credentials = {.uid = geteuid(), .at_home = at_home};
    snprintf(credentials.node, sizeof credentials.node, "%s", node);
    return credentials;
}

char *credentials_format(Arena *arena, const Credentials *credentials)
{
    return format(arena, "%s:%u:%s", credentials->node, credentials->uid,
                  credentials->at_home ? "home" : "joined");
}

bool credentials_parse(const char *identity, Credentials *credentials)
{
    SCRATCH(scratch);
    Strings fields = split(&scratch, identity, ":");
    Error error;
    if (fields.count != 3 || !is_name(fields.items[0]) ||
        !parse_count(fields.items[1], 0, UINT32_MAX - 1, &credentials->uid, &error))
        return false;
    snprintf(credentials->node, sizeof credentials->node, "%s", fields.items[0]);
    credentials->at_home = equal(fields.items[2], "home");
    return true;
}
