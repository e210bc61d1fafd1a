//go:build hosts && linux

package apps

import (
	"testing"

	"github.com/natron-cm/natron/test/hosts/debian"
)

func testGit(t *testing.T, h *debian.Host) {
	h.Conform(`user.name: {git.config_set: [value: Tester, global: True]}
		user.email: {git.config_set: [value: tester@example.org, global: True]}
		protocol.file.allow: {git.config_set: [value: always, global: True]}
		init.defaultBranch: {git.config_set: [value: main, global: True]}`)
	h.Conform("/srv/origin: {git.present: [bare: False]}\n/srv/part: {git.present: [bare: False]}\n/srv/bare: {git.present: [shared: group]}")
	h.Expect("git -C /srv/bare config core.bare; git -C /srv/bare config core.sharedRepository", "true\n1")
	commit := func(text string) string {
		return h.Sh("cd /srv/origin; echo " + text + " >file; git add file; git commit -qm " + text + "; git rev-parse HEAD")
	}
	latest := func(arguments string) string {
		return "/srv/origin: {git.latest: [target: /srv/work, " + arguments + "]}"
	}
	const work = "cd /srv/work; cat file; git status -sb"

	first := commit("one")
	h.Sh("git -C /srv/origin tag -am first 1.10; mkdir /srv/work; touch /srv/work/old")
	h.Refuses(latest(""), "force_clone")
	expectChanges(t, h.Conform(latest("force_clone: True")), "[forced clone:true new:/srv/origin => /srv/work revision:map[new:"+first+" old:<nil>]]")
	second := commit("two")
	h.Sh("git -C /srv/origin tag new; git -C /srv/work tag mine")
	expectChanges(t, h.Apply(latest("update_head: False, sync_tags: False, fetch_tags: False")), "[]")
	expectChanges(t, h.Conform(latest("")), "[deleted_tags:[mine] new_tags:[new] revision:map[new:"+second+" old:"+first+"]]")
	h.Expect(work, "two\n## main...origin/main")

	// Nothing local is lost unless a force argument says so.
	h.Sh("echo edited >/srv/work/file")
	expectChanges(t, h.Apply(latest("force_reset: remote-changes")), "[]")
	commit("three")
	h.Refuses(latest(""), "uncommitted changes")
	h.Refuses(latest("branch: other"), "force_checkout")
	h.Sh("git -C /srv/work commit -qam local")
	h.Refuses(latest(""), "not a fast-forward")
	h.Expect("cat /srv/work/file", "edited")
	h.Conform(latest("force_reset: True"))
	h.Sh("git -C /srv/origin commit -q --amend -m rewritten")
	h.Refuses(latest("force_reset: True"), "force_fetch")
	h.Conform(latest("force_reset: True, force_fetch: True"))
	h.Sh("echo edited >/srv/work/file")
	expectChanges(t, h.Conform(latest("force_reset: True")), "[forced update:true]")
	h.Expect(work, "three\n## main...origin/main")

	h.Conform(latest("rev: 1.10, branch: release"))
	h.Expect(work, "one\n## release")
	h.Conform(latest("rev: '" + second[:10] + "'"))
	h.Sh("cd /srv/origin; git -C ../part commit -q --allow-empty -m part; git checkout -qb next; git submodule -q add /srv/part; git commit -qm sub; git checkout -qf main 2>&1")
	h.Conform(latest("rev: next, branch: next, submodules: True"))
	h.Expect(work+"; git -C part log --format=%s", "three\n## next...origin/next\npart")
	h.Refuses(latest("rev: nosuch"), "No revision matching 'nosuch'")
	h.Refuses(latest("branch: --orphan"), "starts with -")
	h.Refuses("--upload-pack=touch /srv/ran: {git.latest: [target: /srv/never]}", "Failed to check remote refs")
	h.Expect("ls /srv | grep -E 'ran|never'", "")

	others := `shallow: {git.latest: [name: 'file:///srv/origin', target: /srv/shallow, rev: main, depth: 1, remote: up]}
		mirror: {git.latest: [name: /srv/origin, target: /srv/mirrored, mirror: True]}
		bare: {git.latest: [name: /srv/origin, target: /srv/bared, bare: True]}`
	h.Conform(others)
	fourth := commit("four")
	h.Conform(others)
	h.Expect("git -C /srv/shallow rev-list --count HEAD; git -C /srv/mirrored rev-parse main; git -C /srv/bared rev-parse main", "2\n"+fourth+"\n"+fourth)

	h.Sh("cp -r /srv/mirrored /home/dev/origin; chown -R dev /home/dev/origin; echo key >/srv/salt/key")
	cloned := "/home/dev/origin: {git.cloned: [target: /home/dev/app, user: dev, identity: salt://key"
	h.Conform(cloned + "]}")
	expectChanges(t, h.Conform(cloned+", branch: next]}"), "[branch:map[new:next old:main]]")
	h.Expect("stat -c %U /home/dev/app/file; cat /home/dev/app/.git/HEAD; ls /tmp | grep loan", "dev\nref: refs/heads/next")

	h.Conform("my.list: {git.config_set: [multivar: [a, -b, 1.10], repo: /srv/work]}\nmy.flag: {git.config_set: [value: true, repo: /srv/work]}")
	h.Refuses("my.list: {git.config_unset: [repo: /srv/work]}", "set 'all' to True")
	expectChanges(t, h.Conform("my.list: {git.config_unset: [repo: /srv/work, value_regex: '-b']}"), "[my.list:[-b]]")
	h.Expect("git -C /srv/work config --get-regexp ^my", "my.list a\nmy.list 1.10\nmy.flag true")
	h.Conform(`my\..*: {git.config_unset: [repo: /srv/work, all: True]}`)
	h.Expect("git -C /srv/work config --get-regexp ^my", "")
}

func testGitLogin(t *testing.T, h *debian.Host) {
	h.Write("/etc/apache2/conf-enabled/private.conf", "<Location /private>\nAuthType Basic\nAuthName git\nAuthUserFile /etc/apache2/users\nRequire valid-user\n</Location>\n")
	h.Sh(`cd /tmp; git init -q small; git -C small -c user.name=t -c user.email=t@example.org commit -q --allow-empty -m small
		git clone -q --bare small /var/www/html/private; git -C /var/www/html/private update-server-info
		htpasswd -bc /etc/apache2/users deploy 'pa$s word' 2>&1; systemctl restart apache2`)
	h.Refuses("http://localhost/private: {git.latest: [target: /srv/private]}", "terminal prompts disabled")
	results := h.Conform("private: {git.latest: [name: 'http://deploy:pa$s%20word@localhost/private', target: /srv/private]}")
	if want := "http://localhost/private cloned to /srv/private"; results[0].Comment != want {
		t.Errorf("the comment is %q, want %q", results[0].Comment, want)
	}
	h.Expect("git -C /srv/private log --format=%s; grep deploy /srv/private/.git/config /srv/private/.git/logs/HEAD", "small")
}
