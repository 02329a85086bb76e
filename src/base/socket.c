#include "base/socket.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"

static int open_socket(const struct sockaddr_un *address, int flags, bool listening)
{
    int made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);
    if (made < 0)
        return -1;
    const struct sockaddr *name = (const struct sockaddr *)address;
    if (listening ? bind(made, name, sizeof *address) == 0 && listen(made, SOMAXCONN) == 0
                  : connect(made, name, sizeof *address) == 0)
        return made;
    close_descriptor(&made);
    return -1;
}

/* An address holds only 108 bytes, so the socket's directory is named by a descriptor. */
static int open_at_path(const char *path, int flags, bool listening)
{
    SCRATCH(scratch);
    DESCRIPTOR(directory) = open(path_parent(&scratch, path), O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", directory, basename(path));
    return directory < 0 ? -1 : open_socket(&address, flags, listening);
}

static int open_abstract(const char *name, bool listening)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", name);
    return open_socket(&address, SOCK_NONBLOCK, listening);
}

int unix_listen(const char *path, int flags)
{
    return open_at_path(path, flags, true);
}

int unix_connect(const char *path, int flags)
{
    return open_at_path(path, flags, false);
}

int abstract_listen(const char *name)
{
    return open_abstract(name, true);
}

int abstract_connect(const char *name)
{
    return open_abstract(name, false);
}

bool peer_is_same_user(int socket)
{
    struct ucred peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           peer.uid == geteuid();
}

bool frame_send(int socket, const ProtobufCMessage *message, Error *error)
{
    SCRATCH(scratch);
    size_t length = protobuf_c_message_get_packed_size(message);
    uint32_t *frame = arena_allocate(&scratch, sizeof *frame + length);
    frame[0] = htonl((uint32_t)length);
    length = sizeof *frame + protobuf_c_message_pack(message, (uint8_t *)&frame[1]);
    for (size_t done = 0; done < length;) {
        ssize_t sent = TEMP_FAILURE_RETRY(send(socket, (char *)frame + done, length - done, MSG_NOSIGNAL));
        if (sent < 0)
            return fail(error, "%m");
        done += (size_t)sent;
    }
    return true;
}

static bool receive_exactly(int socket, void *data, size_t length, Error *error)
{
    for (size_t done = 0; done < length;) {
        ssize_t got = TEMP_FAILURE_RETRY(recv(socket, (char *)data + done, length - done, 0));
        if (got <= 0)
            return got ? fail(error, "%m") : fail(error, "the connection was closed");
        done += (size_t)got;
    }
    return true;
}

void *frame_receive(Arena *arena, int socket, const ProtobufCMessageDescriptor *type, Error *error)
{
    SCRATCH(scratch);
    uint32_t header = 0;
    if (!receive_exactly(socket, &header, sizeof header, error))
        return NULL;
    Bytes bytes = {.len = ntohl(header)};
    if (bytes.len > MAX_FRAME_BYTES)
        return fail_null(error, "a message is too long");
    bytes.data = arena_allocate(&scratch, bytes.len);
    if (!receive_exactly(socket, bytes.data, bytes.len, error))
        return NULL;
    return message_unpack(arena, type, bytes) ?: fail_null(error, "a message is damaged");
}

#define MOST_PASSED 4

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(MOST_PASSED * sizeof(int))];
} Parcel;

bool descriptors_send(int socket, const int *descriptors, size_t count)
{
    assert(count <= MOST_PASSED);
    Parcel parcel = {.space = {0}};
    parcel.header = (struct cmsghdr){CMSG_LEN(count * sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(&parcel.header), descriptors, count * sizeof(int));
    struct msghdr message = {.msg_iov = &(struct iovec){"", 1}, 1, &parcel, CMSG_SPACE(count * sizeof(int))};
    return sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) == 1;
}

bool descriptors_receive(int socket, int *descriptors, size_t count)
{
    Parcel parcel = {.space = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1}, 1, &parcel, sizeof parcel};
    if (recvmsg(socket, &message, MSG_CMSG_CLOEXEC) != 1 ||
        parcel.header.cmsg_len != CMSG_LEN(count * sizeof(int)))
        return false;
    memcpy(descriptors, CMSG_DATA(&parcel.header), count * sizeof(int));
    return true;
}
