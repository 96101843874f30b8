package main

import (
	"cmp"
	"os"
	"os/exec"

	"golang.org/x/sys/windows"
)

func isTerminal(f *os.File) bool {
	return windows.GetConsoleMode(windows.Handle(f.Fd()), new(uint32)) == nil
}

// editorCommand returns the command that opens path in editor, which is a program
// or a command line. If editor is empty, it uses Notepad.
func editorCommand(editor, path string) *exec.Cmd {
	words, _ := windows.DecomposeCommandLine(editor)
	if _, err := exec.LookPath(editor); err == nil || len(words) == 0 {
		words = []string{cmp.Or(editor, "notepad")}
	}
	return exec.Command(words[0], append(words[1:], path)...)
}
