// faultyfs FAULT DIRECTORY MOUNTPOINT shows DIRECTORY at MOUNTPOINT through FUSE.
// It always ignores the flags of a rename. FAULT says what else goes wrong when
// a rename or a link involves a file named "hosts":
//
//	none     nothing
//	ignore   the call does nothing, and reports success
//	deny     the call works, and reports an error
//	half     a rename removes its destination, and then fails once
//	destroy  a rename removes its destination, and always fails
//
// With the FAULT "nolinks", every file instead reports a link count of 0.
#define FUSE_USE_VERSION 31
#include <dirent.h>
#include <errno.h>
#include <fuse.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *fault, *directory;

#define CHECK(call) ((call) < 0 ? -errno : 0)

static int faulty(const char *name, const char *to) { return !strcmp(fault, name) && !strcmp(to, "/hosts"); }

static int do_rename(const char *from, const char *to, unsigned flags) {
	if (faulty("ignore", to)) return 0;
	if (faulty("half", to) || faulty("destroy", to)) {
		if (faulty("half", to)) fault = "none";
		unlink(to + 1);
		return -EIO;
	}
	int err = CHECK(rename(from + 1, to + 1));
	return faulty("deny", to) ? -EIO : err;
}

static int do_link(const char *from, const char *to) {
	if (faulty("ignore", to)) return 0;
	if (faulty("destroy", to)) return -EIO;
	int err = CHECK(link(from + 1, to + 1));
	return faulty("deny", to) ? -EIO : err;
}

static int do_create(const char *path, mode_t mode, struct fuse_file_info *f) {
	int fd = open(path + 1, f->flags, mode);
	f->fh = fd;
	return CHECK(fd);
}

static int do_readdir(const char *path, void *buf, fuse_fill_dir_t fill, off_t off, struct fuse_file_info *f, enum fuse_readdir_flags flags) {
	DIR *dir = opendir(path[1] ? path + 1 : ".");
	if (!dir) return -errno;
	for (struct dirent *e; (e = readdir(dir));) fill(buf, e->d_name, NULL, 0, 0);
	return CHECK(closedir(dir));
}

static int do_getattr(const char *path, struct stat *st, struct fuse_file_info *f) {
	int err = CHECK(f ? fstat(f->fh, st) : lstat(path[1] ? path + 1 : ".", st));
	if (!strcmp(fault, "nolinks") && S_ISREG(st->st_mode)) st->st_nlink = 0;
	return err;
}

static int do_open(const char *path, struct fuse_file_info *f) { return do_create(path, 0, f); }
static int do_release(const char *path, struct fuse_file_info *f) { return CHECK(close(f->fh)); }
static int do_read(const char *path, char *buf, size_t n, off_t off, struct fuse_file_info *f) { return pread(f->fh, buf, n, off); }
static int do_write(const char *path, const char *buf, size_t n, off_t off, struct fuse_file_info *f) { return pwrite(f->fh, buf, n, off); }
static int do_truncate(const char *path, off_t n, struct fuse_file_info *f) { return CHECK(truncate(path + 1, n)); }
static int do_chmod(const char *path, mode_t mode, struct fuse_file_info *f) { return CHECK(chmod(path + 1, mode)); }
static int do_utimens(const char *path, const struct timespec t[2], struct fuse_file_info *f) { return CHECK(utimensat(AT_FDCWD, path + 1, t, 0)); }
static int do_mkdir(const char *path, mode_t mode) { return CHECK(mkdir(path + 1, mode)); }
static int do_rmdir(const char *path) { return CHECK(rmdir(path + 1)); }
static int do_unlink(const char *path) { return CHECK(unlink(path + 1)); }

static void *do_init(struct fuse_conn_info *conn, struct fuse_config *config) {
	if (chdir(directory) < 0) _exit(2); // fuse_main has changed to the root
	config->use_ino = 1;
	return NULL;
}

int main(int argc, char **argv) {
	struct fuse_operations ops = {
		.init = do_init, .getattr = do_getattr, .readdir = do_readdir, .open = do_open, .create = do_create,
		.release = do_release, .read = do_read, .write = do_write, .truncate = do_truncate, .chmod = do_chmod,
		.utimens = do_utimens, .mkdir = do_mkdir, .rmdir = do_rmdir, .unlink = do_unlink, .rename = do_rename, .link = do_link,
	};
	if (argc != 4) return 2;
	fault = argv[1], directory = argv[2];
	char *args[] = {argv[0], "-f", "-s", argv[3], NULL};
	return fuse_main(4, args, &ops, NULL);
}
