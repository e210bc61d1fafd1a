package docker

import (
	"slices"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/host/command/commandtest"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states/engine"
	"github.com/natron-cm/natron/states/statetest"
)

type exchange = commandtest.Exchange

// The answers are model-written, in the form of the Engine API's documents.
const (
	image     = `[{"Id": "sha256:aaa", "Config": {"Env": ["PATH=/bin"], "Cmd": ["nginx"], "Entrypoint": null, "Labels": {"by": "vendor"}, "WorkingDir": ""}}]`
	container = `[{"Id": "0123456789abcdef", "Name": "/web", "Image": "sha256:aaa", "State": {"Running": true, "Paused": false},
		"Config": {"Hostname": "0123456789ab", "OpenStdin": true, "Env": ["TOKEN=1.10", "PATH=/bin"], "Cmd": ["nginx", "-g", "daemon off;"], "Labels": {"by": "vendor"}},
		"HostConfig": {"Binds": ["/srv:/data:rw"], "Links": ["/db:/web/db"], "NetworkMode": "front", "IpcMode": "private", "ShmSize": 67108864, "Init": null, "PidsLimit": null,
			"PortBindings": {"22/tcp": [{"HostIp": "", "HostPort": "22"}], "53/udp": [{"HostIp": "::1", "HostPort": "5353"}], "54/udp": [{"HostIp": "::1", "HostPort": "5354"}]},
			"RestartPolicy": {"Name": "on-failure", "MaximumRetryCount": 3}, "CapAdd": ["CAP_NET_ADMIN"], "Memory": 536870912, "LogConfig": {"Type": "json-file", "Config": {}}},
		"NetworkSettings": {"Networks": {"front": {"Aliases": ["www", "0123456789ab"], "IPAMConfig": null}, "back": {"IPAMConfig": {"IPv4Address": "10.0.0.2"}}}}}]`
	network = `[{"Id": "fedcba", "Name": "back", "Driver": "bridge", "IPAM": {"Driver": "default", "Config": [{"Subnet": "10.0.0.0/24", "Gateway": "10.0.0.1"}]},
		"Containers": {"0123456789abcdef": {"Name": "web"}}, "Options": {}, "Labels": {}}]`
	web = `web: {docker_container.running: [image: nginx, command: 'nginx -g "daemon off;"', binds: '/srv:/data', interactive: True, links: [db], cap_add: net_admin,
  port_bindings: [22:22, '[::1]:5353-5354:53-54/udp'], environment: [TOKEN: 1.10], restart_policy: 'on-failure:3', mem_limit: 512m,
  networks: [front: [aliases: www], back: [ipv4_address: 10.0.0.2]]]}`
	creation = " --interactive=true --volume=/srv:/data --publish=22:22/tcp --publish=[::1]:5353:53/udp --publish=[::1]:5354:54/udp --link=db:db --restart=on-failure:3" +
		" --cap-add=NET_ADMIN --memory=536870912 --network=front --network-alias=www --env-file=/dev/stdin -- nginx nginx -g daemon off;"
)

func found(kind, name, answer string) exchange {
	return exchange{Command: "docker " + kind + " inspect -- " + name, Stdout: answer}
}

func missing(kind, name string) exchange {
	said := "No such " + kind + ": " + name
	if kind == "network" {
		said = "network " + name + " not found"
	}
	return exchange{Command: "docker " + kind + " inspect -- " + name, Stdout: "[]\n", Stderr: "Error response from daemon: " + said, Code: 1}
}

func did(command string) exchange { return exchange{Command: "docker " + command} }

func TestStatesRunTheRightCommands(t *testing.T) {
	hasWeb, hasImage, hasBack := found("container", "web", container), found("image", "nginx", image), found("network", "back", network)
	replacing := exchange{Command: "docker container create --name=web-replacing-0123456789ab" + creation, Stdin: "TOKEN=new\n", Stdout: "new\n"}
	refused := replacing
	refused.Code, refused.Stderr = 125, "invalid argument"
	changed := strings.Replace(web, "1.10", "new", 1)
	for _, c := range []struct {
		name, sls, want string
		looks, acts     []exchange
	}{
		{"a new container", web, "{'container_id': {'added': 'new'}, 'state': {'old': None, 'new': 'running'}}", []exchange{missing("container", "web"), hasImage}, []exchange{
			{Command: "docker container create --name=web" + creation, Stdin: "TOKEN=1.10\n", Stdout: "new\n"}, did("network connect --ip=10.0.0.2 -- back new"), did("container start -- web"),
		}},
		{"a container that is right", web, "{}", []exchange{hasWeb, hasImage}, nil},
		{"a changed variable", changed, "{'container': {'Config': {'Env': {'old': ['TOKEN'], 'new': ['TOKEN']}}}, 'container_id': {'added': 'new', 'removed': ['0123456789abcdef']}}",
			[]exchange{hasWeb, hasImage}, []exchange{
				replacing, did("network connect --ip=10.0.0.2 -- back new"), did("container stop -- 0123456789abcdef"), did("container rm -- 0123456789abcdef"),
				did("container rename -- new web"), did("container start -- web"),
			}},
		{"refused settings leave the old container running", changed, "FAILS invalid argument", []exchange{hasWeb, hasImage}, []exchange{refused}},
		{"other networks need no new container", strings.Replace(web, "back: [ipv4_address: 10.0.0.2]", "side", 1), "{'container': {'Networks': {'back': 'disconnected', 'side': 'connected'}}}",
			[]exchange{hasWeb, hasImage}, []exchange{did("network disconnect -- back web"), did("network connect -- side web")}},
		{"a stopped container", web, "{'state': {'old': 'stopped', 'new': 'running'}}",
			[]exchange{found("container", "web", strings.Replace(container, `"Running": true`, `"Running": false`, 1)), hasImage}, []exchange{did("container start -- web")}},
		{"stopping", "web: {docker_container.stopped: [shutdown_timeout: 5]}", "{'web': {'state': {'old': 'running', 'new': 'stopped'}}}", []exchange{hasWeb}, []exchange{did("container stop -t 5 -- 0123456789abcdef")}},
		{"removing", "web: {docker_container.absent: [force: True]}", "{'removed': ['0123456789abcdef']}", []exchange{hasWeb}, []exchange{did("container rm --force -- 0123456789abcdef")}},
		{"removing needs force", "web: docker_container.absent", "FAILS set force to True", []exchange{hasWeb}, nil},
		{"the start of an id is not a name", "'01': {docker_container.absent: [force: True]}", "{}", []exchange{found("container", "01", container)}, nil},
		{"pulling", "nginx: {docker_image.present: [tag: 1.20]}", "{'Id': 'sha256:aaa', 'Image': 'nginx:1.20'}",
			[]exchange{missing("image", "nginx:1.20")}, []exchange{did("image pull --quiet -- nginx:1.20"), found("image", "nginx:1.20", image)}},
		{"building the same image", "nginx: {docker_image.present: [build: /src, dockerfile: Other, buildargs: {KEY: secret}, force: True]}", "{}",
			[]exchange{hasImage}, []exchange{did("image build --tag=nginx --build-arg=KEY --file=/src/Other -- /src"), hasImage}},
		{"removing images", "x: {docker_image.absent: [images: [nginx, -f]]}", "{'Tags': ['nginx']}", []exchange{hasImage, missing("image", "-f")}, []exchange{did("image rm -- nginx")}},
		{"a new network", "back: {docker_network.present: [ipam_pools: [subnet: 10.0.0.0/24]]}", "{'created': True}", []exchange{missing("network", "back")}, []exchange{did("network create --subnet=10.0.0.0/24 -- back")}},
		{"a network that is right", "back: {docker_network.present: [subnet: 10.0.0.0/24, containers: [web]]}", "{}", []exchange{hasBack}, nil},
		{"a changed network", "back: {docker_network.present: [internal: True]}", "{'back': {'Internal': {'old': [], 'new': ['true']}}, 'recreated': True, 'reconnected': ['web']}", []exchange{hasBack, hasWeb}, []exchange{
			did("network disconnect -- back web"), did("network rm -- fedcba"), did("network create --internal=true -- back"), did("network connect --ip=10.0.0.2 -- back web"),
		}},
		{"removing a network", "back: docker_network.absent", "{'disconnected': ['web'], 'removed': True}", []exchange{hasBack}, []exchange{did("network disconnect -- back web"), did("network rm -- fedcba")}},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := statetest.New(t, nil, Types())
			h.Runner = commandtest.Expect(t, c.looks...)
			if dry := h.DryRun(c.sls)[0]; (dry.Status == engine.Pending) != (c.acts != nil) {
				t.Errorf("the dry run gave %s", statetest.Describe(dry))
			}
			h.Runner = commandtest.Expect(t, append(c.looks, c.acts...)...)
			result := h.Apply(c.sls)[0]
			words, fails := strings.CutPrefix(c.want, "FAILS ")
			if fails != (result.Status == engine.Failed) || fails && !strings.Contains(result.Comment, words) || !fails && value.Repr(result.Value().At("changes")) != c.want {
				t.Errorf("got %s\nwant %s", statetest.Describe(result), c.want)
			}
		})
	}
}

func TestEveryTypeConformsAgainstScriptedAnswers(t *testing.T) {
	hasWeb, hasImage, hasBack := found("container", "web", container), found("image", "nginx", image), found("network", "back", network)
	stopped := found("container", "web", strings.Replace(container, `"Running": true`, `"Running": false`, 1))
	for sls, c := range map[string]struct{ before, acts, after []exchange }{
		web:                             {[]exchange{stopped, hasImage}, []exchange{did("container start -- web")}, []exchange{hasWeb, hasImage}},
		"web: docker_container.stopped": {[]exchange{hasWeb}, []exchange{did("container stop -- 0123456789abcdef")}, []exchange{stopped}},
		"web: docker_container.absent":  {[]exchange{stopped}, []exchange{did("container rm -- 0123456789abcdef")}, []exchange{missing("container", "web")}},
		"nginx: docker_image.present":   {[]exchange{missing("image", "nginx")}, []exchange{did("image pull --quiet -- nginx"), hasImage}, []exchange{hasImage}},
		"nginx: docker_image.absent":    {[]exchange{hasImage}, []exchange{did("image rm -- nginx")}, []exchange{missing("image", "nginx")}},
		"back: {docker_network.present: [subnet: 10.0.0.0/24]}": {
			[]exchange{missing("network", "back")}, []exchange{did("network create --subnet=10.0.0.0/24 -- back")}, []exchange{hasBack},
		},
		"back: docker_network.absent": {
			[]exchange{hasBack}, []exchange{did("network disconnect -- back web"), did("network rm -- fedcba")}, []exchange{missing("network", "back")},
		},
	} {
		t.Run(sls[:24], func(t *testing.T) {
			h := statetest.New(t, nil, Types())
			h.Runner = commandtest.Expect(t, slices.Concat(c.before, c.before, c.acts, c.after, c.after)...)
			h.Conform(sls)
		})
	}
}
