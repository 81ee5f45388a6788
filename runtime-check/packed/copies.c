#include "packed/copies.h"

#include <fnmatch.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <time.h>

#include "common/bundle.h"
#include "common/hold.h"
#include "common/local_folder.h"
#include "common/packed.h"
#include "common/prefix.h"
#include "common/sharing.h"
#include "packed/entry.h"

#define NO_FOLDER                                                                                  \
    "a packed version needs a local directory that has file locks, lets programs run, and is "     \
    "safe "                                                                                        \
    "from other users. Set TFBUNDLE_LOCAL_DIR to one"

enum {
    STALL_SECONDS = 5,
    WAIT_MICROSECONDS = 20000
};

/* A shelf is the entries of one kind, for one image, in one local directory. They are numbered. */
struct shelf {
    const char *folder, *prefix;
    bool is_mount;
    double last_number; /* This is the highest that the latest search saw. */
};

struct search {
    const struct image *image;
    struct shelf *shelves; /* The best comes first, and the last has no directory. */
    const char *stalled;   /* This entry's maker has stopped. It may be NULL. */
    const char *problem;   /* This says why the latest shelf was given up. It may be NULL. */
};

/* A copy is not flushed, so it does not outlast a restart. A mount's daemon may be killed with the
 * job step that started it, so each step has its own. */
static char *prefix_of(const struct image *image, bool is_mount)
{
    const char *boot = read_text("/proc/sys/kernel/random/boot_id");
    if (!boot)
        fail(1, "cannot read /proc/sys/kernel/random/boot_id: %s; mount /proc", strerror(errno));
    const char *job = sharing_job_variable(), *step = getenv("SLURM_STEP_ID"), *kind = "-copy";
    if (is_mount)
        kind = format(ENTRY_MOUNT "%.40s.%.10s", job ? getenv(job) : "", step ? step : "");
    return format("%s%.8s-%.0f-%.0f%s+", entry_prefix(), boot, image->size_bytes, image->crc,
                  replace_all(kind, "/", "-"));
}

/* A mount takes no room, so it needs only the first directory. */
static struct shelf *list_shelves(const struct image *image)
{
    const char *const *folders = local_folders();
    size_t count = 0;
    while (folders[count])
        count++;
    if (count == 0)
        fail(1, NO_FOLDER);
    struct shelf *shelves = allocate(count + 2, sizeof(*shelves));
    shelves[0] = (struct shelf){ folders[0], prefix_of(image, true), .is_mount = true };
    for (size_t i = 0; i < count; i++)
        shelves[i + 1] = (struct shelf){ folders[i], prefix_of(image, false), .is_mount = false };
    return shelves;
}

/* Returns false while someone is still at work on the entry. */
static bool has_settled(struct search *search, const char *entry, const char *unfinished)
{
    struct stat status;
    int fd = entry_lock(unfinished, LOCK_SH);
    if (fd >= 0)
        close(fd);
    if (fd >= 0 || errno != EWOULDBLOCK || !local_folder_status(unfinished, &status))
        return true;
    if (difftime(time(NULL), status.st_mtime) <= STALL_SECONDS)
        return false;
    search->stalled = entry;
    return true;
}

/* A watcher holds the entry for a moment while it looks for users. */
static int lock_for_use(const char *entry)
{
    for (time_t start = time(NULL); bundle_has(entry, ENTRY_WHOLE); usleep(WAIT_MICROSECONDS)) {
        int fd = entry_lock(entry, LOCK_SH);
        if (fd >= 0 || errno != EWOULDBLOCK || time(NULL) - start > STALL_SECONDS)
            return fd;
    }
    return -1;
}

/* One that a purger has been at is withdrawn. It stays until its present users have ended. */
static bool take(struct search *search, const char *entry)
{
    const char *root = format("%s/root", entry), *whole = format("%s/" ENTRY_WHOLE, entry),
               *unfinished = format("%s/" ENTRY_UNFINISHED, entry);
    /* The same image may have been shipped to two places. */
    if (strcmp(link_target(format("%s/" PACKED_ORIGIN, entry)), search->image->version) != 0)
        return false;
    while (!has_settled(search, entry, unfinished))
        usleep(WAIT_MICROSECONDS);
    int fd = lock_for_use(entry);
    if (fd < 0)
        return false;
    struct statvfs asks_the_daemon;
    bool is_sound = entry_is_mount(entry)
                        ? bundle_has(entry, ENTRY_WHOLE) && statvfs(root, &asks_the_daemon) == 0 &&
                              bundle_has(root, "bin")
                        : image_is_whole(search->image, root, whole);
    if (is_sound) {
        hold_descriptor(fd);
        return true;
    }
    unlink(whole);
    close(fd);
    return false;
}

/* A child shares its parent's entry, even if it was started without the variables that lead there.
 */
static const char *take_parents(struct search *search)
{
    static const char ending[] = "/root/" PREFIX_FOLDER;
    const char *path = link_target(format("/proc/%d/fd/%d", getppid(), PREFIX_FD));
    struct stat status;
    if (fnmatch(format("*%s", ending), path, 0) != 0)
        return NULL;
    const char *entry = format("%.*s", (int)(strlen(path) - strlen(ending)), path);
    bool is_own = local_folder_status(entry, &status) && status.st_uid == geteuid();
    return is_own && take(search, entry) ? entry : NULL;
}

static const char *take_any(struct search *search)
{
    const char *entry = NULL;
    for (struct shelf *shelf = search->shelves; !entry && shelf->folder; shelf++) {
        DIR *list = opendir(shelf->folder);
        shelf->last_number = 0;
        while ((entry = entry_next(list, shelf->folder, shelf->prefix)) && !take(search, entry)) {
            double number = strtod(strrchr(entry, '+') + 1, NULL);
            if (number > shelf->last_number)
                shelf->last_number = number;
        }
        if (list)
            closedir(list);
    }
    return entry;
}

struct claim {
    const char *entry;
    int entry_fd, list_fd;
};

/* Ranks that start together all try for the shelf's next number, and the rename lets one have it.
 * Returns 0, or the errno. */
static int claim_next(const struct shelf *shelf, const char *version, struct claim *claim)
{
    const char *draft = mkdtemp(format("%s/%sXXXXXX", shelf->folder, entry_prefix()));
    if (!draft)
        return errno;
    claim->entry = format("%s/%s%.0f", shelf->folder, shelf->prefix, shelf->last_number + 1);
    claim->entry_fd = entry_lock(draft, LOCK_SH);
    claim->list_fd = -1;
    if (claim->entry_fd >= 0)
        claim->list_fd =
            open(format("%s/" ENTRY_UNFINISHED, draft), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (claim->list_fd >= 0 && flock(claim->list_fd, LOCK_EX | LOCK_NB) == 0 &&
        symlink(version, format("%s/" PACKED_ORIGIN, draft)) == 0 &&
        mkdir(format("%s/root", draft), 0700) == 0 && rename(draft, claim->entry) == 0)
        return 0;
    int cause = errno;
    entry_remove(draft);
    if (claim->list_fd >= 0)
        close(claim->list_fd);
    if (claim->entry_fd >= 0)
        close(claim->entry_fd);
    return cause;
}

static bool fill(struct search *search, const struct shelf *shelf, const struct claim *claim)
{
    const struct image *image = search->image;
    const char *entry = claim->entry, *root = format("%s/root", entry);
    if (search->stalled)
        fprintf(stderr, "%s: the process that prepares '%s' has stopped, so this one starts anew\n",
                program_invocation_short_name, search->stalled);
    search->stalled = NULL;
    /* The watcher also clears away what a kill leaves. */
    entry_have_watched(entry);
    entry_sweep(shelf->folder, false, claim->list_fd);
    bool is_filled = false;
    if (shelf->is_mount) {
        is_filled = image_mount(image, root, claim->list_fd);
    } else if (!image_fits(image, shelf->folder)) {
        search->problem =
            format("'%s' has no room for the bundle's %.0f MiB in %.0f files", shelf->folder,
                   image->unpacked_bytes / (1 << 20) + 1, image->file_count);
    } else if (!image_has_its_checksum(image, claim->list_fd)) {
        entry_remove(entry);
        image_fail_on_damage(image->version);
    } else {
        is_filled = image_unpack(image, root, claim->list_fd);
        search->problem = format("cannot unpack the bundle into '%s'", shelf->folder);
    }
    is_filled = is_filled && rename(format("%s/" ENTRY_UNFINISHED, entry),
                                    format("%s/" ENTRY_WHOLE, entry)) == 0;
    if (is_filled) {
        hold_descriptor(claim->entry_fd);
    } else {
        entry_remove(entry);
        close(claim->entry_fd);
    }
    close(claim->list_fd);
    return is_filled;
}

/* Another rank took the number, or swept the draft away before it was locked. */
static bool is_lost_race(const struct shelf *shelf, int cause)
{
    return cause == ENOTEMPTY || cause == EEXIST || cause == EWOULDBLOCK ||
           (cause == ENOENT && access(shelf->folder, F_OK) == 0);
}

static const char *take_or_make(struct search *search)
{
    search->shelves = list_shelves(search->image);
    const struct shelf *shelf = search->shelves;
    if (is_switched_on("TFBUNDLE_UNPACK"))
        shelf++;
    while (shelf->folder) {
        const char *entry = take_any(search);
        if (entry)
            return entry;
        struct claim claim = { 0 };
        int cause = claim_next(shelf, search->image->version, &claim);
        if (!cause && fill(search, shelf, &claim))
            return claim.entry;
        if (is_lost_race(shelf, cause))
            continue;
        if (cause)
            search->problem = format("cannot make and lock a directory in '%s': %s", shelf->folder,
                                     strerror(cause));
        shelf++;
    }
    fail(1, "%s. Set TFBUNDLE_LOCAL_DIR to a directory on a local disk with more room",
         search->problem);
}

const char *copies_provide(const struct image *image)
{
    struct search search = { .image = image };
    const char *entry = take_parents(&search);
    if (!entry)
        entry = take_or_make(&search);
    utimes(entry, NULL);
    entry_have_watched(entry);
    return format("%s/root", entry);
}

void copies_clean(void)
{
    for (const char *const *folder = local_folders(); *folder; folder++)
        entry_sweep(*folder, true, -1);
}
