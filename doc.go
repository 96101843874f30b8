// Package hostsfile lets many programs edit one hosts file without harming each
// other.
//
// Each program chooses a name for itself, called its owner name, and keeps its
// entries in a block. A block is the lines between two marker comments:
//
//	# Begin host entries managed by myapp - do not edit
//	192.0.2.10	db.internal
//	# End host entries managed by myapp
//
// An update locks the file, changes the owner's block and leaves the rest of
// the file as it is. The markers are the ones that etcd-manager and kops use,
// so their existing blocks need no conversion.
//
// # Choosing a function
//
//   - [Update] replaces all the entries in a block, and [Remove] removes the
//     block.
//   - [File.Add] and [File.Delete] add and delete single names.
//   - [File.Disable] and [File.Enable] switch entries off and on, and
//     [Hosts.Disabled] lists the ones that are off.
//   - [File.UpdateFunc] and [File.UpdateText] read a block and change it under
//     one lock.
//   - [Edit] changes any part of the file.
//   - [File.Import] sets or adds a long list.
//   - [ReadFile], [Parse] and [Scan] inspect the file.
//
// A [File] holds options. One of them, [Adopt], takes over the lines that a
// program wrote before it used this package. Another, [File.BeforeWrite], lets a
// program keep a backup.
//
// If the block already has the requested content, an update writes nothing.
// Otherwise it needs write access to the file, which for the system's hosts
// file means running as root or administrator. Without that access, the error
// matches [io/fs.ErrPermission].
//
// # Write modes
//
// There are two ways to write the file. By rename, the package writes a
// temporary file and renames it over the hosts file. In place, it modifies the
// existing file with a series of small writes. It renames only on Linux, and
// only if that is safe. For example, it writes in place if the file is
// bind-mounted, or if it cannot tell, because the mount would keep showing the
// old file after a rename.
//
// Writing in place leaves other programs' lines where they are. To achieve that, it
// may pad the block with spaces and "#~" lines, move the block, and fill unused space
// with a "# free space kept by hostsfile" comment, which later updates reuse. A block
// never moves past a line that gives one of its names another address. If it has to grow
// above such a line, the later lines are shifted, provided that one small write can do
// that. Otherwise the call fails with [ErrNoRoom].
//
// # Guarantees and limits
//
// Concurrent callers do not lose each other's updates, and when a call
// succeeds, its change is on disk. While a block is being changed, in either
// write mode, other programs' entries keep resolving, even after a crash.
// Only a lookup at the instant of a shift can miss one.
// Canceling the context stops a call until it starts to write. After that, the
// call finishes the write.
//
// The lock does not stop editors, shell scripts or other programs that do not
// use this package. An update tries to detect such a program and to keep its
// changes; see [ErrInterference]. That program can still overwrite a block
// afterwards, so a long-running program should repeat its update periodically.
//
// The file docs/guarantees.md in this module lists the guarantees and the common
// limits. The rare limits are in docs/limits.md.
//
// # Errors
//
// A function that accesses a file returns errors of type [*io/fs.PathError].
// Use [errors.Is] to test for the cause, which may be one of this package's
// errors, a system error, the context's error, or an error that a callback
// returned. The package never logs.
//
// On systems where the package cannot lock files, such as WebAssembly and Plan
// 9, those functions return an error that matches [errors.ErrUnsupported]. The
// functions that only parse and format work everywhere.
package hostsfile
