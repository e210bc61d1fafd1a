//go:build hosts && linux

package apps

import (
	"testing"

	"github.com/natron-cm/natron/test/hosts/debian"
)

func testPip(t *testing.T, h *debian.Host) {
	h.Sh(`mkdir /srv/wheels; cd $(mktemp -d); for p in my_tool-1.9 my_tool-1.10 my_tool-2.0 extra-1.0; do mkdir $p.dist-info
		printf 'Metadata-Version: 2.1\nName: %s\nVersion: %s\n' ${p%-*} ${p#*-} >$p.dist-info/METADATA
		printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >$p.dist-info/WHEEL; touch $p.dist-info/RECORD
		python3 -m zipfile -c /srv/wheels/$p-py3-none-any.whl $p.dist-info; done`)
	h.Write("/srv/salt/app/requirements.txt", "\ufeff# Tools\r\n-r ../base.txt\r\n")
	h.Write("/srv/salt/base.txt", "My.Tool==1.9  # Pinned.\n")
	const (
		from    = "user: dev, no_index: True, find_links: /srv/wheels"
		in      = "bin_env: /home/dev/env, " + from
		freezes = "ls /home/dev/env/lib/python3*/site-packages | sed -n 's/.dist-info//p' | grep -E 'my_tool|extra'"
	)
	h.Ignore = append(h.Ignore, "/home/dev/.local", "/home/dev/env/lib/python3.11/site-packages/pip") // Python caches what it compiles.
	h.Conform("/home/dev/env: {virtualenv.managed: [python: /usr/bin/python3, requirements: salt://app/requirements.txt, " + from + "]}")
	h.Expect(freezes+"; stat -c %U /home/dev/env/bin/pip", "my_tool-1.9\ndev")
	expectChanges(t, h.Conform("tools: {pip.installed: [pkgs: ['my-tool > 1.9, < 2', extra], "+in+"]}"), "[extra==1.0:Installed my_tool==1.10:Installed]")
	expectChanges(t, h.Conform("my_tool: {pip.installed: [upgrade: True, extra_args: [--no-compile], "+in+"]}"), "[my_tool==2.0:Installed]")
	h.Conform("extra: {pip.removed: [bin_env: /home/dev/env/bin/pip, user: dev]}")
	h.Expect(freezes, "my_tool-2.0")
	h.Refuses("nosuch: {pip.installed: ["+in+"]}", "No matching distribution")
	h.Refuses("--help: {pip.installed: ["+in+"]}", "starts with -")
}

func testNpm(t *testing.T, h *debian.Host) {
	h.Sh(`mkdir -p /srv/npm /srv/site; cd /srv/npm; for v in 1.0.0 2.0.0; do mkdir -p package
		echo '{"name": "@my/tool", "version": "'$v'"}' >package/package.json; tar czf tool-$v.tgz package; done
		echo '{"dependencies": {"@my/tool": "file:/srv/npm/tool-1.0.0.tgz"}}' >/srv/site/package.json`)
	h.Write("/srv/npm/@my/tool", `{"name": "@my/tool", "dist-tags": {"latest": "2.0.0"}, "versions": {
		"1.0.0": {"name": "@my/tool", "version": "1.0.0", "dist": {"tarball": "http://127.0.0.1:4873/tool-1.0.0.tgz"}},
		"2.0.0": {"name": "@my/tool", "version": "2.0.0", "dist": {"tarball": "http://127.0.0.1:4873/tool-2.0.0.tgz"}}}}`)
	serve(t, h, "/srv/npm", "4873")
	const from = "registry: 'http://127.0.0.1:4873', env: [npm_config_prefix: /opt/node]"
	h.Conform("'@my/tool@^1': {npm.installed: [" + from + "]}\n/srv/site: npm.bootstrap")
	h.Expect("cat /opt/node/lib/node_modules/@my/tool/package.json /srv/site/node_modules/@my/tool/package.json | grep -c 1.0.0", "2")
	expectChanges(t, h.Apply("tools: {npm.installed: [pkgs: ['@my/tool@>1'], "+from+"]}"), "[new:[@my/tool@>1] old:[]]")
	h.Conform("'@my/tool': {npm.removed: [dir: /srv/site]}")
	h.Expect("grep -c 2.0.0 /opt/node/lib/node_modules/@my/tool/package.json; ls /srv/site/node_modules/@my 2>/dev/null", "1")
}

func serve(t *testing.T, h *debian.Host, folder, port string) {
	h.Sh("systemd-run -q python3 -B -m http.server -b 127.0.0.1 -d " + folder + " " + port)
	debian.Await(t, "the web server", func() bool {
		_, listens := h.Try("bash -c ': </dev/tcp/127.0.0.1/" + port + "'")
		return listens
	})
}

func testGem(t *testing.T, h *debian.Host) {
	h.Sh(`mkdir -p /srv/gems/gems; cd /srv/gems/gems; ruby -rrubygems/package -rrubygems/indexer -e '%w[1.1 1.10 2.0].each { |v|
		Gem::Package.build(Gem::Specification.new("tool", v) { |s| s.summary = s.author = "test" }, true) }; Gem::Indexer.new("/srv/gems").generate_index' 2>&1`)
	h.Write("/root/.gemrc", ":sources: []\n")
	serve(t, h, "/srv/gems", "8808")
	expectChanges(t, h.Conform("tool: {gem.installed: [version: 1.10, source: 'http://127.0.0.1:8808']}"), "[tool:Installed]")
	h.Conform("tool: {gem.installed: [version: '>= 2, < 3', source: 'http://me:secret@127.0.0.1:8808']}")
	h.Expect("gem list -q -e tool", "tool (2.0, 1.10)")
	h.Conform("tool: gem.removed")
	h.Expect("gem list -q -e tool", "")
	h.Refuses("--help: gem.installed", "not the name of a gem")
}
