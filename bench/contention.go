//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hostsfile/hostsfile"
)

const (
	namesEach = 100
	fairFor   = 20 * time.Second
)

// child is one process of a contest: MODE WRITER PATH ID. It starts when its
// input ends, and prints how many updates it made and how many timed out.
func child(args []string) {
	index, err := strconv.Atoi(args[1])
	check(err)
	w, path, id := writers[index], args[2], args[3]
	io.Copy(io.Discard, os.Stdin)

	var made, timeouts int
	if args[0] == "safety" {
		for i := range namesEach { // errors show as losses
			name := fmt.Sprintf("p%s-%d.test", id, i)
			w.set(path, name, "192.0.2.1", true)
			w.set(path, name, fmt.Sprintf("198.18.%s.%d", id, i), false)
		}
	}
	for end := time.Now().Add(fairFor); args[0] == "fairness" && time.Now().Before(end); {
		if err := w.set(path, "p"+id, fmt.Sprint("192.0.2.", 1+made%2), false); errors.Is(err, hostsfile.ErrLockTimeout) {
			timeouts++
		} else {
			check(err)
			made++
		}
	}
	fmt.Println(made, timeouts)
}

// contest runs n children at once, and returns each one's updates and all timeouts.
func contest(mode string, writer int, path string, n int) (made []int, timeouts int) {
	self, err := os.Executable()
	check(err)
	gate, open, err := os.Pipe()
	check(err)
	defer gate.Close()
	children, outputs := make([]*exec.Cmd, n), make([]strings.Builder, n)
	for i := range children {
		children[i] = exec.Command(self, "child", mode, strconv.Itoa(writer), path, strconv.Itoa(i))
		children[i].Stdin, children[i].Stdout, children[i].Stderr = gate, &outputs[i], os.Stderr
		check(children[i].Start())
	}
	time.Sleep(time.Second / 2) // until all are at the gate
	open.Close()

	made = make([]int, n)
	for i, c := range children {
		check(c.Wait())
		var late int
		_, err := fmt.Sscan(outputs[i].String(), &made[i], &late)
		check(err)
		timeouts += late
	}
	return made, timeouts
}

func safety() {
	const processes = 8
	table("8 processes each add 100 names and change their addresses", "Writer", "Lost of 800", "Reads", "Reads without localhost", "localhost at the end")
	hasLocalhost := func(path string) bool {
		data, _ := os.ReadFile(path)
		words := strings.Fields(string(data[:min(len(data), 64)]))
		return len(words) > 1 && words[0] == "127.0.0.1" && words[1] == "localhost"
	}
	for i, w := range writers {
		path := scratch(localhost)
		done := make(chan struct{}, 1)
		go func() {
			contest("safety", i, path, processes)
			done <- struct{}{}
		}()
		var reads, bad int
		for ; len(done) == 0; reads++ {
			if !hasLocalhost(path) {
				bad++
			}
		}

		data, err := os.ReadFile(path)
		check(err)
		hosts, err := hostsfile.Parse(data)
		check(err)
		lost := 0
		for n := range processes * namesEach {
			p, i := n/namesEach, n%namesEach
			if !slices.ContainsFunc(hosts.Lookup(fmt.Sprintf("p%d-%d.test", p, i)), func(m hostsfile.Match) bool {
				return m.Addr.String() == fmt.Sprintf("198.18.%d.%d", p, i)
			}) {
				lost++
			}
		}
		row(w.name, fmt.Sprint(lost), fmt.Sprint(reads), fmt.Sprint(bad), map[bool]string{true: "kept", false: "gone"}[hasLocalhost(path)])
	}
}

func fairness() {
	const processes = 32
	table(fmt.Sprint("32 processes update without pause for ", fairFor), "Writer", "Updates", "Timeouts", "Slowest, of a fair share")
	for i, w := range writers[:2] {
		made, timeouts := contest("fairness", i, scratch(localhost), processes)
		total := 0
		for _, n := range made {
			total += n
		}
		row(w.name, fmt.Sprint(total), fmt.Sprint(timeouts), fmt.Sprintf("%.2f", float64(slices.Min(made)*processes)/float64(total)))
	}
}
