package sys

import (
	"os"
	"path/filepath"
)

// RealPath rids path of symlinks. Its folder stays as it is if resolving that by
// hand leads elsewhere, as from a container's /proc/PID/root to the host's root.
func RealPath(path string) string {
	path = followLinks(path)
	real, _ := filepath.EvalSymlinks(Dir(path))
	given, _ := os.Stat(Dir(path))
	if resolved, _ := os.Stat(real); !os.SameFile(given, resolved) { // also if any of these failed
		return path
	}
	_, name := filepath.Split(path)
	return filepath.Join(real, name)
}

// followLinks follows symlinks in the last element of path, also to a missing file.
func followLinks(path string) string {
	const maxLinks = 255 // more than any kernel follows, so Stat has refused a loop
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = Dir(path) + target
		}
		path = target
	}
	return path
}

// Dir returns path's folder with a final separator. Unlike filepath.Dir it
// keeps "link/..", which cleaning would get wrong.
func Dir(path string) string {
	if dir, _ := filepath.Split(path); dir != "" {
		return dir
	}
	return "." + string(filepath.Separator)
}
