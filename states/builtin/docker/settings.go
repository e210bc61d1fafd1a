package docker

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/docker"
	"github.com/natron-cm/natron/internal/value"
)

// Settings are those of a container that cannot change while it exists.
type Settings struct {
	Command         Words  `arg:"command|cmd"`                   // What it runs.
	Entrypoint      Words  `arg:"entrypoint"`                    // What the command is given to.
	Environment     Pairs  `arg:"environment|env,secret"`        // Environment variables.
	Binds           Items  `arg:"binds"`                         // Folders or volumes to mount, as source:target[:options].
	Volumes         Items  `arg:"volumes"`                       // Folders that get a volume of their own.
	VolumesFrom     Items  `arg:"volumes_from"`                  // Containers whose volumes it mounts.
	Tmpfs           Items  `arg:"tmpfs"`                         // Folders in memory, each with its mount options.
	PortBindings    Items  `arg:"port_bindings|publish"`         // Ports to publish, as [[address:]host:]container[/protocol].
	Ports           Items  `arg:"ports"`                         // Ports to expose.
	PublishAllPorts bool   `arg:"publish_all_ports|publish_all"` // Publish every exposed port.
	Links           Items  `arg:"links"`                         // Containers to link to, as name:alias.
	NetworkMode     string `arg:"network_mode"`                  // Such as host, none or a network's name.
	Hostname        string `arg:"hostname"`                      // Its host name.
	Domainname      string `arg:"domainname"`                    // Its domain name.
	DNS             Items  `arg:"dns"`                           // Name servers.
	DNSSearch       Items  `arg:"dns_search"`                    // Search domains.
	DNSOptions      Items  `arg:"dns_opt"`                       // Options of the resolver.
	ExtraHosts      Items  `arg:"extra_hosts"`                   // Lines for /etc/hosts, as name:address.
	RestartPolicy   Items  `arg:"restart_policy|restart"`        // no, always, unless-stopped or on-failure[:retries].
	AutoRemove      bool   `arg:"auto_remove|rm"`                // Remove it when it ends.
	Interactive     bool   `arg:"stdin_open|interactive"`        // Keep its standard input open.
	TTY             bool   `arg:"tty"`                           // Give it a terminal.
	Init            bool   `arg:"init"`                          // Run an init as its first process.
	User            string `arg:"user"`                          // Who it runs as.
	GroupAdd        Items  `arg:"group_add"`                     // That user's further groups.
	WorkingDir      string `arg:"working_dir|workdir"`           // The folder that it starts in.
	StopSignal      string `arg:"stop_signal"`                   // The signal that stops it.
	Labels          Pairs  `arg:"labels"`                        // Labels.
	Privileged      bool   `arg:"privileged"`                    // Give it every capability and device.
	ReadOnly        bool   `arg:"read_only"`                     // Mount its root read-only.
	CapAdd          Items  `arg:"cap_add"`                       // Capabilities to add.
	CapDrop         Items  `arg:"cap_drop"`                      // Capabilities to drop.
	SecurityOpt     Items  `arg:"security_opt"`                  // Security options.
	Devices         Items  `arg:"devices"`                       // Devices, as host[:container[:permissions]].
	Sysctls         Pairs  `arg:"sysctls|sysctl"`                // Kernel settings.
	Ulimits         Pairs  `arg:"ulimits|ulimit"`                // Limits, as name=soft[:hard].
	PidMode         string `arg:"pid_mode|pid"`                  // Whose process namespace it shares.
	IpcMode         string `arg:"ipc_mode|ipc"`                  // Whose IPC namespace it shares.
	Runtime         string `arg:"runtime"`                       // Its OCI runtime.
	Memory          Size   `arg:"mem_limit|memory"`              // The most memory that it may use.
	ShmSize         Size   `arg:"shm_size"`                      // The size of /dev/shm.
	CPUShares       int    `arg:"cpu_shares"`                    // Its weight for CPU time.
	CpusetCPUs      string `arg:"cpuset_cpus"`                   // The CPUs that it may use.
	PidsLimit       int    `arg:"pids_limit"`                    // The most processes that it may have.
	LogDriver       string `arg:"log_driver"`                    // Where its output goes.
	LogOpt          Pairs  `arg:"log_opt"`                       // That driver's options.

	_ struct{} `unsupported:"blkio_weight,blkio_weight_device,cpu_group,cpu_period,cpu_quota,cpuset_mems,device_read_bps,device_read_iops,device_write_bps,device_write_iops"`
	_ struct{} `unsupported:"healthcheck,isolation,kernel_memory,log_config,lxc_conf,mac_address,mem_swappiness,memory_swappiness,memswap_limit,memory_swap,mem_reservation,nano_cpus,mounts"`
	_ struct{} `unsupported:"network_disabled,oom_kill_disable,oom_score_adj,stop_timeout,storage_opt,userns_mode,user_ns_mode,volume_driver,cgroup_parent,device_requests,uts_mode"`
}

// setting is one option of a docker command, beside what inspect shows of it.
type setting struct {
	key, flag    string   // The key is inspect's, as Section.Name.
	given, shown []string // A bare flag is given as "true".
	expected     []string // What inspect should show, where that is not just what was given.
	lenient      bool     // The engine adds defaults of its own, so only what was given is looked for.
}

// one lists a value, unless it is its type's zero.
func one[T comparable](v T) []string {
	var zero T
	return argv.Of().If(v != zero, fmt.Sprint(v))
}

func (s setting) orElse(inherited ...string) setting {
	if len(s.given) == 0 {
		s.expected = inherited
	}
	return s
}

func (s setting) expecting(expected ...string) setting {
	s.expected = expected
	return s
}

func (s setting) orDefault() setting {
	s.lenient = true
	return s
}

func option(key, flag string, given, shown []string) setting {
	return setting{key: key, flag: flag, given: given, shown: shown, expected: given}
}

func flags(settings []setting) (all argv.List) {
	for _, s := range settings {
		if s.flag != "" {
			all = all.Joined(s.flag, s.given...)
		}
	}
	return all
}

// differences describes the settings that are not as expected.
func differences(settings []setting) *value.Map {
	changes := &value.Map{}
	for _, s := range settings {
		lacks := func(list []string) func(string) bool {
			return func(item string) bool { return !slices.Contains(list, item) }
		}
		if !slices.ContainsFunc(s.expected, lacks(s.shown)) && (s.lenient || !slices.ContainsFunc(s.shown, lacks(s.expected))) {
			continue
		}
		if s.key == "Config.Env" { // The values are often passwords.
			name := func(pair string) string { return strings.SplitN(pair, "=", 2)[0] }
			only := func(these, not []string) []string {
				return each(slices.DeleteFunc(slices.Clone(these), func(pair string) bool { return slices.Contains(not, pair) }), name)
			}
			s.shown, s.expected = only(s.shown, s.expected), only(s.expected, s.shown)
		}
		within, key := changes, s.key
		if section, name, nested := strings.Cut(key, "."); nested {
			if !changes.Has(section) {
				changes.Set(section, &value.Map{})
			}
			within, key = changes.At(section).(*value.Map), name
		}
		within.Set(key, value.MapOf("old", value.ListOf(s.shown), "new", value.ListOf(s.expected)))
	}
	return changes
}

// beside lines the settings up with a container's, given its image's defaults.
func (s Settings) beside(c docker.Container, image docker.Config) []setting {
	return slices.Concat(s.besideConfig(c.Config, image), s.besideHost(c.HostConfig))
}

func (s Settings) besideConfig(c, image docker.Config) []setting {
	// The CLI's --entrypoint is one word, so the rest go before the command: only the whole can be compared.
	entrypoint, command := []string(s.Entrypoint), []string(s.Command)
	if len(entrypoint) == 0 {
		if entrypoint = image.Entrypoint; len(command) == 0 {
			command = image.Cmd
		}
	}
	line := func(parts ...[]string) []string { return one(shellquote.Join(slices.Concat(parts...)...)) }
	wanted, actual := overlay(image.Env, s.Environment), overlay(nil, c.Env)
	// The CLI adds the proxies of its own configuration.
	maps.DeleteFunc(actual, func(name, _ string) bool {
		return wanted[name] == "" && strings.HasSuffix(strings.ToLower(name), "_proxy")
	})
	maps.DeleteFunc(wanted, func(name, text string) bool { return text == "" && strings.HasSuffix(strings.ToLower(name), "_proxy") })
	return []setting{
		option("Config.Cmd", "", line(entrypoint, command), line(c.Entrypoint, c.Cmd)),
		option("Config.Env", "", pairs(wanted, "="), pairs(actual, "=")),
		option("Config.Labels", "--label", s.Labels, pairs(c.Labels, "=")).expecting(pairs(overlay(pairs(image.Labels, "="), s.Labels), "=")...),
		option("Config.Hostname", "--hostname", one(s.Hostname), one(c.Hostname)).orDefault(),
		option("Config.Domainname", "--domainname", one(s.Domainname), one(c.Domainname)),
		option("Config.User", "--user", one(s.User), one(c.User)).orElse(one(image.User)...),
		option("Config.WorkingDir", "--workdir", one(s.WorkingDir), one(c.WorkingDir)).orElse(one(image.WorkingDir)...),
		option("Config.StopSignal", "--stop-signal", one(s.StopSignal), one(c.StopSignal)).orDefault(),
		option("Config.OpenStdin", "--interactive", one(s.Interactive), one(c.OpenStdin)),
		option("Config.Tty", "--tty", one(s.TTY), one(c.Tty)),
		option("Config.Volumes", "--volume", s.Volumes, slices.Sorted(maps.Keys(c.Volumes))).orDefault(),
		option("Config.ExposedPorts", "--expose", bindings(s.Ports), slices.Sorted(maps.Keys(c.ExposedPorts))).orDefault(),
	}
}

func (s Settings) besideHost(h docker.HostConfig) []setting {
	var published, devices, limits []string
	for _, port := range slices.Sorted(maps.Keys(h.PortBindings)) {
		for _, to := range h.PortBindings[port] {
			published = append(published, binding(to.HostIP, to.HostPort, port))
		}
	}
	for _, d := range h.Devices {
		devices = append(devices, d.PathOnHost+":"+d.PathInContainer+":"+d.CgroupPermissions)
	}
	for _, u := range h.Ulimits {
		limits = append(limits, fmt.Sprintf("%s=%d:%d", u.Name, u.Soft, u.Hard))
	}
	policy := strings.TrimSuffix(fmt.Sprintf("%s:%d", h.RestartPolicy.Name, h.RestartPolicy.MaximumRetryCount), ":0")
	return []setting{
		option("HostConfig.Binds", "--volume", s.Binds, each(h.Binds, plainBind)).expecting(each(s.Binds, plainBind)...),
		option("HostConfig.VolumesFrom", "--volumes-from", s.VolumesFrom, h.VolumesFrom),
		option("HostConfig.Tmpfs", "--tmpfs", each(s.Tmpfs, withoutColon), each(pairs(h.Tmpfs, ":"), withoutColon)),
		option("HostConfig.PortBindings", "--publish", bindings(s.PortBindings), published),
		option("HostConfig.PublishAllPorts", "--publish-all", one(s.PublishAllPorts), one(h.PublishAllPorts)),
		option("HostConfig.Links", "--link", each(s.Links, plainLink), each(h.Links, plainLink)),
		option("HostConfig.NetworkMode", "--network", one(s.NetworkMode), one(h.NetworkMode)).expecting(namespace(s.NetworkMode)...).orDefault(),
		option("HostConfig.Dns", "--dns", s.DNS, h.DNS),
		option("HostConfig.DnsSearch", "--dns-search", s.DNSSearch, h.DNSSearch),
		option("HostConfig.DnsOptions", "--dns-option", s.DNSOptions, h.DNSOptions),
		option("HostConfig.ExtraHosts", "--add-host", s.ExtraHosts, h.ExtraHosts),
		option("HostConfig.RestartPolicy", "--restart", restarts(s.RestartPolicy...), restarts(policy)),
		option("HostConfig.AutoRemove", "--rm", one(s.AutoRemove), one(h.AutoRemove)),
		option("HostConfig.Init", "--init", one(s.Init), one(h.Init)),
		option("HostConfig.GroupAdd", "--group-add", s.GroupAdd, h.GroupAdd),
		option("HostConfig.Privileged", "--privileged", one(s.Privileged), one(h.Privileged)),
		option("HostConfig.ReadonlyRootfs", "--read-only", one(s.ReadOnly), one(h.ReadonlyRootfs)),
		option("HostConfig.CapAdd", "--cap-add", each(s.CapAdd, plainCapability), each(h.CapAdd, plainCapability)),
		option("HostConfig.CapDrop", "--cap-drop", each(s.CapDrop, plainCapability), each(h.CapDrop, plainCapability)),
		option("HostConfig.SecurityOpt", "--security-opt", s.SecurityOpt, each(h.SecurityOpt, plainSecurity)).expecting(each(s.SecurityOpt, plainSecurity)...).orDefault(),
		option("HostConfig.Devices", "--device", each(s.Devices, fullDevice), devices),
		option("HostConfig.Sysctls", "--sysctl", s.Sysctls, pairs(h.Sysctls, "=")),
		option("HostConfig.Ulimits", "--ulimit", each(s.Ulimits, fullLimit), limits).orDefault(),
		option("HostConfig.PidMode", "--pid", one(s.PidMode), namespace(h.PidMode)).expecting(namespace(s.PidMode)...),
		option("HostConfig.IpcMode", "--ipc", one(s.IpcMode), one(h.IpcMode)).expecting(namespace(s.IpcMode)...).orDefault(),
		option("HostConfig.Runtime", "--runtime", one(s.Runtime), one(h.Runtime)).orDefault(),
		option("HostConfig.Memory", "--memory", one(s.Memory), one(h.Memory)),
		option("HostConfig.ShmSize", "--shm-size", one(s.ShmSize), one(h.ShmSize)).orDefault(),
		option("HostConfig.CpuShares", "--cpu-shares", one(s.CPUShares), one(h.CPUShares)),
		option("HostConfig.CpusetCpus", "--cpuset-cpus", one(s.CpusetCPUs), one(h.CpusetCpus)),
		option("HostConfig.PidsLimit", "--pids-limit", one(max(s.PidsLimit, 0)), one(max(h.PidsLimit, 0))),
		option("HostConfig.LogDriver", "--log-driver", one(s.LogDriver), one(h.LogConfig.Type)).orDefault(),
		option("HostConfig.LogConfig", "--log-opt", s.LogOpt, pairs(h.LogConfig.Config, "=")).orDefault(),
	}
}

// The functions below give one spelling to what a user and the engine may write differently.

func plainBind(bind string) string    { return strings.TrimSuffix(bind, ":rw") }
func withoutColon(text string) string { return strings.TrimSuffix(text, ":") }

func plainCapability(name string) string { return strings.TrimPrefix(strings.ToUpper(name), "CAP_") }

// plainLink reads name, name:alias, and the engine's /name:/container/alias.
func plainLink(link string) string {
	name, alias, _ := strings.Cut(link, ":")
	return path.Base(name) + ":" + path.Base(cmp.Or(alias, name))
}

// plainSecurity leaves out a seccomp profile, which the CLI sends as its text.
func plainSecurity(option string) string {
	if strings.HasPrefix(option, "seccomp") && !strings.HasSuffix(option, "unconfined") {
		return "seccomp"
	}
	return option
}

// namespace leaves out another container's, which the engine may show by its id.
func namespace(mode string) []string {
	return argv.Of().If(mode != "" && !strings.HasPrefix(mode, "container:"), mode)
}

// restarts drops the default, which YAML reads as False.
func restarts(policy ...string) []string {
	return slices.DeleteFunc(slices.Clone(policy), func(name string) bool { return name == "" || name == "no" || name == "False" })
}

func fullDevice(device string) string {
	parts := append(strings.Split(device, ":"), "", "")
	if parts[1] != "" && parts[1][0] != '/' {
		parts[1], parts[2] = "", parts[1]
	}
	return parts[0] + ":" + cmp.Or(parts[1], parts[0]) + ":" + cmp.Or(parts[2], "rwm")
}

func fullLimit(limit string) string {
	if _, soft, _ := strings.Cut(limit, "="); !strings.Contains(soft, ":") {
		return limit + ":" + soft
	}
	return limit
}
