// Package systemtest tests the library against Linux itself: real mounts,
// users, resolvers, failing system calls and power cuts. Its tests run in
// mount and network namespaces of their own.
package systemtest
