package minion

import (
	"context"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/plugin"
	"github.com/natron-cm/natron/transport/wire"
)

// withPlugins gives a job its tree's plugins. The caller must close them when the job has ended.
func withPlugins(ctx context.Context, setup *call.Setup, options plugin.Options) *plugin.Job {
	plugins := plugin.Open(ctx, options)
	setup.Plugins = plugins
	return plugins
}

// pluginOptions has a job look for plugins that override what is built in only if that is free, or likely to find one.
// The master sends the trees along with any job that a plugin may have a part in.
func (m *member) pluginOptions(job wire.Job) plugin.Options {
	return plugin.Options{AtHand: len(job.Environments) > 0 || !m.daemon && plugin.Used(m.cfg)}
}
