package commit

import (
	"os"
	"os/signal"
	"syscall"
)

// holdSignals keeps the process alive until release, which sends it any signal that came meanwhile.
// Windows cannot send one, so there only a caller that listens for interrupts learns of it.
func holdSignals() (release func()) {
	held := make(chan os.Signal, 1)
	signal.Notify(held, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	return func() {
		signal.Stop(held)
		select {
		case sig := <-held:
			if self, err := os.FindProcess(os.Getpid()); err == nil {
				_ = self.Signal(sig)
			}
		default:
		}
	}
}
