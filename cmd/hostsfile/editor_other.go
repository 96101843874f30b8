//go:build !unix && !windows

package main

import (
	"os"
	"os/exec"
)

func isTerminal(*os.File) bool { return false }

func editorCommand(editor, path string) *exec.Cmd { return exec.Command(editor, path) }
