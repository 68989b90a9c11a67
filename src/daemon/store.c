/* Owning a loop's folder, and keeping it tidy. */
#include "daemon/store.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

aom_store aom_store_at(const char *state_dir, const char *loop)
{
    aom_store store = {.lock = -1};
    if (*state_dir)
        store.folder = aom_path_format("%s/%s", state_dir, loop);
    return store;
}

aom_path_text aom_store_path(const aom_store *store, const char *name)
{
    return aom_path_format("%s/%s", store->folder.text, name);
}

aom_path_text aom_store_array_path(const aom_store *store, aom_array_key key, uint64_t serial)
{
    return aom_path_format("%s/%s-%" PRIu64 ".npy", store->folder.text, aom_array_roles[key].key,
                           serial);
}

/* The log is begun after `state`, and so tells one that is lost from one that never was. */
bool aom_store_is_used(const aom_store *store)
{
    return store->folder.text[0] && (access(aom_store_path(store, "state").text, F_OK) == 0 ||
                                     access(aom_store_path(store, "changes.log").text, F_OK) == 0);
}

static int make_folder(const char *path, aom_error *error)
{
    if (mkdir(path, 0777) == 0)
        return aom_file_settle(path, error);
    return errno == EEXIST ? 0 : aom_fail_system(error, errno, "cannot create %s", path);
}

int aom_store_claim(aom_store *store, aom_error *error)
{
    const char *folder = store->folder.text;
    aom_path_text parent = store->folder;
    int code = make_folder(dirname(parent.text), error);
    if (code == 0)
        code = make_folder(folder, error);
    if (code != 0)
        return code;
    store->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->lock < 0 || access(folder, W_OK) != 0)
        return aom_fail_system(error, errno, "cannot use %s", folder);
    if (flock(store->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return aom_fail(error, EBUSY, "another aomatmuld keeps its state in %s", folder);
    return 0;
}

void aom_store_release(aom_store *store)
{
    if (store->lock >= 0)
        close(store->lock);
    store->lock = -1;
}

int aom_store_set_aside(aom_store *store, const char *label, aom_path_text *aside, aom_error *error)
{
    struct timespec now = aom_timespec(aom_clock_read(CLOCK_REALTIME));
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%S", gmtime_r(&now.tv_sec, &(struct tm){0}));
    *aside =
        aom_path_format("%s.%s-%s.%03ldZ", store->folder.text, label, stamp, now.tv_nsec / 1000000);
    if (rename(store->folder.text, aside->text) != 0)
        return aom_fail_system(error, errno, "cannot rename %s", store->folder.text);
    aom_store_release(store);
    store->serial = 0;
    return 0;
}

aom_ingredient *aom_stored_array(const aom_recipe *recipe, int key)
{
    return key >= 0 && recipe->settings.array[key].form == AOM_FORM_LOADED ? recipe->ingredient[key]
                                                                           : NULL;
}

/* Only names that the daemon itself gives: a user's own files are left alone. */
static bool is_spare_array(const aom_recipe *recipe, const char *name)
{
    for (int key = 0; key < AOM_ARRAY_KEYS; key++) {
        size_t length = strlen(aom_array_roles[key].key);
        if (strncmp(name, aom_array_roles[key].key, length) != 0 || name[length] != '-')
            continue;
        const char *serial = name + length + 1;
        size_t digits = strspn(serial, "0123456789");
        const aom_ingredient *array = aom_stored_array(recipe, key);
        return digits > 0 && strcmp(serial + digits, ".npy") == 0 &&
               !(array && array->stored == strtoull(serial, NULL, 10));
    }
    return false;
}

static bool is_draft(const char *name)
{
    return strcmp(name, "state.new") == 0 || strncmp(name, ".aomatmul-", strlen(".aomatmul-")) == 0;
}

void aom_store_tidy(const aom_store *store, const aom_recipe *recipe)
{
    DIR *folder = store->lock >= 0 ? opendir(store->folder.text) : NULL;
    if (!folder)
        return;
    /* Until the renaming of `state` is on the disk, a power cut brings back the one before. */
    aom_error error;
    bool settled = aom_file_settle(aom_store_path(store, "state").text, &error) == 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_draft(entry->d_name) || (settled && is_spare_array(recipe, entry->d_name)))
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}
