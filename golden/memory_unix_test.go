//go:build unix

package golden

import (
	"os"
	"runtime"
	"syscall"
)

// peakMiB is a process's largest resident size. On Linux it is never below that of its parent.
func peakMiB(process *os.ProcessState) float64 {
	size := float64(process.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return size / (1 << 20)
	}
	return size / (1 << 10)
}
