package offline

import (
	"context"
	"os"
	"sync"

	"github.com/natron-cm/natron/internal/plugin"
)

// sitePlugins is the plugins that a site's runs have open, if they may run any.
type sitePlugins struct {
	cache string // A temporary folder. It is empty if no plugin may run.
	open  sync.Map
}

// openPlugins gives each host its own, as a module decides by the grains whether it loads.
func (s *Site) openPlugins(ctx context.Context) *plugin.Job {
	if s.plugins.cache == "" {
		return nil
	}
	job := plugin.Open(ctx, plugin.Options{Trees: s.States, AtHand: true, Cache: s.plugins.cache})
	s.plugins.open.Store(job, true)
	return job
}

// Close ends the run's plugins before the site's Close does.
func (r *Run) Close() {
	if r.plugins != nil {
		r.plugins.Close()
		r.site.plugins.open.Delete(r.plugins)
	}
}

// Close ends all plugins, and removes their files. Only a site with AllowPlugins needs it.
func (s *Site) Close() {
	for job := range s.plugins.open.Range {
		job.(*plugin.Job).Close()
	}
	_ = os.RemoveAll(s.plugins.cache) // The system clears what is left in a temporary folder.
}
