#include "rosterd/mailer.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

#include "base/file.h"
#include "base/spawn.h"
#include "base/system.h"
#include "base/typed.h"
#include "base/usage.h"
#include "dialects/profile.h"

#define MAX_WAITING 100000
#define PATIENCE SECONDS(60)
#define MAX_SUBJECT_BYTES 300

typedef struct Envelope {
    Arena arena;
    Strings addresses;
    const char *message;
    struct Envelope *prev, *next;
} Envelope;

struct Mailer {
    struct event *child_ended, *too_slow;
    pid_t child; /* 0 while there is none */
    Envelope *waiting;
    size_t count;
};

static const char *find_sendmail(Arena *arena)
{
    Strings directories = split(arena, format(arena, "%s:/usr/sbin:/usr/lib", getenv("PATH") ?: ""), ":");
    for (size_t i = 0; i < directories.count; i++) {
        const char *path = path_from(arena, directories.items[i], "sendmail");
        if (*path == '/' && access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

bool mailer_is_installed(void)
{
    SCRATCH(scratch);
    return find_sendmail(&scratch) != NULL;
}

static bool start_sendmail(Mailer *mailer, Envelope *envelope, Error *error)
{
    Arena *arena = &envelope->arena;
    const char *program = find_sendmail(arena);
    if (!program)
        return fail(error, "this machine has no sendmail");
    DESCRIPTOR(input) = memfd_create("letter", MFD_CLOEXEC);
    if (input < 0 || !write_all(input, envelope->message, strlen(envelope->message)) ||
        lseek(input, 0, SEEK_SET) != 0)
        return fail(error, "cannot keep the letter: %m");
    Strings words = {0};
    strings_add(arena, &words, program);
    strings_add(arena, &words, "-oi");
    for (size_t i = 0; i < envelope->addresses.count; i++)
        strings_add(arena, &words, envelope->addresses.items[i]);
    pid_t child = spawn_detached(strings_vector(arena, words), environ,
                                 (int[]){input, STDERR_FILENO, STDERR_FILENO}, 3, error);
    mailer->child = MAX(child, 0);
    if (mailer->child)
        timer_set(mailer->too_slow, PATIENCE);
    return child > 0;
}

static void drop_first(Mailer *mailer)
{
    Envelope *envelope = mailer->waiting;
    DL_DELETE(mailer->waiting, envelope);
    mailer->count--;
    arena_clear(&envelope->arena);
    free(envelope);
}

static void send_next(Mailer *mailer)
{
    for (Error error; mailer->waiting && !mailer->child; drop_first(mailer))
        if (!start_sendmail(mailer, mailer->waiting, &error))
            log_line("cannot send mail: %s", error.message);
}

static void on_child_ended(int unused, short what, void *context)
{
    Mailer *mailer = context;
    int status;
    if (!mailer->child || waitpid(mailer->child, &status, WNOHANG) != mailer->child)
        return;
    if (status)
        log_line("cannot send mail: sendmail failed");
    mailer->child = 0;
    event_del(mailer->too_slow);
    send_next(mailer);
}

static void on_too_slow(int unused, short what, void *context)
{
    const Mailer *mailer = context;
    if (kill(-mailer->child, SIGKILL) != 0)
        log_line("sendmail is stuck, and cannot be killed: %m");
}

Mailer *mailer_new(struct event_base *loop)
{
    Mailer *mailer = allocate(sizeof *mailer);
    mailer->too_slow = timer_new(loop, on_too_slow, mailer);
    mailer->child_ended = evsignal_new(loop, SIGCHLD, on_child_ended, mailer);
    insist(mailer->child_ended && event_add(mailer->child_ended, NULL) == 0);
    return mailer;
}

void mailer_free(Mailer *mailer)
{
    if (mailer->count)
        log_line("%zu letter%s not sent", mailer->count, mailer->count == 1 ? " was" : "s were");
    while (mailer->waiting)
        drop_first(mailer);
    event_free(mailer->too_slow);
    event_free(mailer->child_ended);
    free(mailer);
}

/* As RFC 2047 has it, where the text is more than plain ASCII or could be taken for such an encoding. */
static const char *header_text(Arena *arena, const char *subject)
{
    enum {
        WORD_BYTES = 18
    };
    const char *text = printable(arena, subject);
    bool is_plain = !strstr(text, "=?") && strlen(text) <= MAX_SUBJECT_BYTES;
    for (const char *at = text; *at; at++)
        is_plain &= !(*at & 0x80);
    Text encoded = text_new(arena);
    for (size_t i = 0, in_word = 0; !is_plain && text[i]; i++, in_word++) {
        bool starts_character = (text[i] & 0xC0) != 0x80;
        if (i >= MAX_SUBJECT_BYTES && (starts_character || i > MAX_SUBJECT_BYTES + 3))
            break;
        if (in_word >= WORD_BYTES && starts_character) {
            text_add(&encoded, "?=\n =?UTF-8?Q?");
            in_word = 0;
        }
        text_format(&encoded, "=%02X", (unsigned char)text[i]);
    }
    return is_plain ? text : format(arena, "=?UTF-8?Q?%s?=", encoded.data);
}

static LetterText idle_warning(Arena *arena, const Job *job)
{
    uint32_t idle = job_gpu_use(job).idle_gpus, held = job_held_gpus(job);
    return (LetterText){format(arena, "Job %" PRIu64 " (%s) is leaving %u of its %u GPU%s idle", job->id,
                               job->request->name, idle, held, plural(held)),
                        format(arena,
                               "It runs on %s. Nobody else can use what it holds.\n`roster why %" PRIu64
                               "` shows what it has used, and `scancel %" PRIu64 "` ends it.\n",
                               job_nodes(arena, job), job->id, job->id)};
}

void mailer_send(Mailer *mailer, const Letter *letter)
{
    const Job *job = letter->job;
    const Profile *profile = profile_of(job);
    if (!profile || mailer->count == MAX_WAITING) {
        log_line("job %" PRIu64 ": its mail is dropped", job->id);
        return;
    }
    Envelope *envelope = allocate(sizeof *envelope);
    Arena *arena = &envelope->arena;
    envelope->addresses = split(arena, job->request->mail_address, ",");
    if (!envelope->addresses.count)
        strings_add(arena, &envelope->addresses, job->owner->user);
    LetterText text = letter->event == MAIL_EVENT__MAIL_IDLE_GPUS
                          ? idle_warning(arena, job)
                          : profile->letter(arena, job, letter->event, letter->for_array);
    envelope->message =
        format(arena,
               "To: %s\nSubject: %s\nAuto-Submitted: auto-generated\nMIME-Version: 1.0\n"
               "Content-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: 8bit\n\n%s",
               strings_join(arena, envelope->addresses, ",\n "), header_text(arena, text.subject), text.body);
    DL_APPEND(mailer->waiting, envelope);
    mailer->count++;
    send_next(mailer);
}
