// Command tf-fixkeys rewrites fragile for_each keys in Terraform and OpenTofu code.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"tf-fixkeys/cmd"
)

func main() {
	// A run is short and keeps little, so collect rarely, until a large tree nears the limit.
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(170)
		debug.SetMemoryLimit(540 << 20)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	code := cmd.Main(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}
