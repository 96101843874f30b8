package apitest

import (
	"context"
	"os"
	"testing"

	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

var ctx = context.Background()

func TestMain(m *testing.M) {
	tk.PlayRole()
	os.Exit(m.Run())
}
