// Package apitest tests package hostsfile through its exported API. It has no
// code of its own.
package apitest
