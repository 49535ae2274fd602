package migrate

import (
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"tf-fixkeys/internal/config"
)

// countUnreadCalls counts the calls that some modules make to remote modules that init has yet to install.
func countUnreadCalls(p *project, modules []string) int {
	var count atomic.Int64
	var workers errgroup.Group
	workers.SetLimit(p.Jobs)
	for _, dir := range modules {
		if !p.tree.MayCallRemote(dir) {
			continue
		}
		workers.Go(func() error {
			for _, call := range p.snapshot.View(config.OpenTofu).Module(dir).OfType("module") {
				if call.NeedsInit() {
					count.Add(1)
				}
			}
			return nil
		})
	}
	_ = workers.Wait()
	return int(count.Load())
}
