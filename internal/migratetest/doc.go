// Package migratetest tests the recipes in docs/migrating.md. It does not run the
// code of other tools. It uses sample files, and small functions called stand-ins
// that change a file in the same way as a tool's old release.
package migratetest
