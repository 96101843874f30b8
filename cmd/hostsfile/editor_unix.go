//go:build unix

package main

import (
	"cmp"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

func isTerminal(f *os.File) bool {
	_, err := unix.IoctlGetWinsize(int(f.Fd()), unix.TIOCGWINSZ)
	return err == nil
}

// editorCommand returns the command that opens path in editor, which is a program
// or a shell command. If editor is empty, it uses the system's default.
func editorCommand(editor, path string) *exec.Cmd {
	if program, err := exec.LookPath(cmp.Or(editor, "editor")); err == nil { // "editor" is Debian's default
		return exec.Command(program, path)
	}
	// The trap keeps the shell alive if Ctrl-C is pressed in the editor.
	return exec.Command("/bin/sh", "-c", "trap : INT; "+cmp.Or(editor, "vi")+` "$@"`, "sh", path)
}
