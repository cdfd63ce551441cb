/* Preloaded into a program, this keeps what each of its syncs puts on disk, for power_cut.py to replay.
 *
 * Sync number N leaves in the folder $RECORD_SYNCS:
 *   of a file:    N.bytes, a copy of it, and N.file, a hard link that tells which file it was;
 *   of a folder:  N.names, with a hard link or an empty folder for each entry, and N.folder, a symbolic link to it.
 * The length of the file `count` is the number of syncs that are complete. */

#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static int must(long outcome, const char *what) {
  if (outcome < 0) {
    perror(what);
    abort();
  }
  return outcome;
}

static char *place(char *path, long number, const char *ending) {
  snprintf(path, PATH_MAX, "%s/%ld.%s", getenv("RECORD_SYNCS"), number, ending);
  return path;
}

static void record_file(int fd, const char *self, long number) {
  char path[PATH_MAX], block[16384];
  /* Closing a second descriptor of a database would drop its locks, so one that can be read is used as it is. */
  int from = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY ? must(open(self, O_RDONLY | O_CLOEXEC), "reopen") : fd;
  int to = must(open(place(path, number, "bytes"), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), "copy");
  for (long at = 0, length; (length = must(pread(from, block, sizeof block, at), "read")); at += length)
    must(write(to, block, length), "write");
  close(to);
  if (from != fd) close(from);
  /* This fails for a file that has lost its name, and so cannot come back. */
  (void)!linkat(AT_FDCWD, self, AT_FDCWD, place(path, number, "file"), AT_SYMLINK_FOLLOW);
}

static void record_folder(const char *self, long number) {
  char path[PATH_MAX], real[PATH_MAX];
  if (!realpath(self, real)) return;
  must(symlink(real, place(path, number, "folder")), "symlink");
  must(mkdir(place(path, number, "names"), 0700), "mkdir");
  int names = must(open(path, O_RDONLY | O_CLOEXEC), "names");
  DIR *folder = opendir(real);
  for (struct dirent *entry; folder && (entry = readdir(folder));) {
    struct stat facts;
    if (fstatat(dirfd(folder), entry->d_name, &facts, 0) < 0) continue;
    if (S_ISDIR(facts.st_mode)) mkdirat(names, entry->d_name, 0700);
    else (void)!linkat(dirfd(folder), entry->d_name, names, entry->d_name, 0);
  }
  if (folder) closedir(folder);
  close(names);
}

int fsync(int fd) {
  char path[PATH_MAX], self[64];
  struct stat synced, count;
  snprintf(path, sizeof path, "%s/count", getenv("RECORD_SYNCS"));
  snprintf(self, sizeof self, "/proc/self/fd/%d", fd);
  int counter = must(open(path, O_WRONLY | O_APPEND | O_CLOEXEC), "count");
  while (flock(counter, LOCK_EX) < 0) continue;
  must(fstat(counter, &count) | fstat(fd, &synced), "stat");
  if (S_ISDIR(synced.st_mode)) record_folder(self, count.st_size + 1);
  else record_file(fd, self, count.st_size + 1);
  must(write(counter, ".", 1), "count");
  return close(counter);
}

int fdatasync(int fd) { return fsync(fd); }
