//go:build hosts && linux

package apps

import (
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/natron-cm/natron/test/hosts/debian"
)

// odd is a name with every character that means something to SQL or to a client, as text and as YAML.
const odd, oddYAML = "é'\"`; \\! x", "'é''\"`; \\! x'"

func testPostgres(t *testing.T, h *debian.Host) {
	psql := func(database, sql string) string {
		return "cd /; runuser -u postgres -- " + shellquote.Join("psql", "-qAt", "-d", database, "-c", sql)
	}
	logsIn := func(password string) string {
		return shellquote.Join("env", "PGPASSWORD="+password, "psql", "-At", "-h", "127.0.0.1", "-U", "app", "postgres", "-c", "select current_user")
	}
	h.Sh("systemctl stop postgresql@15-main; install -d -o postgres /srv/space")
	first := h.Apply("postgresql@15-main: service.running\napp: postgres_user.present", "test=True")
	if first.Succeed(t, "dry run with no server"); len(first.Changed()) != 2 {
		t.Errorf("with no server, the dry run gave %s", first)
	}
	h.Sh("systemctl start postgresql@15-main")
	expectChanges(t, h.Conform(`staff: postgres_group.present
		app: {postgres_user.present: [password: `+oddYAML+`, createdb: True, groups: staff, valid_until: 2099-01-01]}
		odd: {postgres_user.present: [name: `+oddYAML+`, password: 0123, encrypted: md5]}
		space: {postgres_tablespace.present: [directory: /srv/space, owner: app, options: {seq_page_cost: 1.5}]}
		shop: {postgres_database.present: [owner: app, template: template0, encoding: utf-8, lc_collate: C, lc_ctype: C, tablespace: space]}
		oddbase: {postgres_database.present: [name: `+oddYAML+`]}
		sales: {postgres_schema.present: [dbname: shop, owner: app]}
		uuid-ossp: {postgres_extension.present: [maintenance_db: shop, ext_version: 1.1]}`),
		"[staff:Present]", "[app:Present]", "["+odd+":Present]", "[space:Present]", "[shop:Present]", "["+odd+":Present]", "[sales:Present]", "[uuid-ossp:Installed]")
	h.Expect(logsIn(odd), "app")
	h.Expect(psql("shop", "select rolname, rolcanlogin, rolcreatedb, pg_has_role(oid, 'staff', 'member'), rolpassword = 'md5' || md5('0123' || rolname) from pg_authid where oid > 16383 order by oid"),
		"staff|f|f|t|\napp|t|t|t|f\n"+odd+"|t|f|f|t")
	h.Sh(psql("shop", `create table "A b" (id serial); create table sales.c (id int); create view v as select 1; create function f(int) returns int return 1`))

	expectChanges(t, h.Conform(`app: {postgres_user.present: [password: second, createdb: False, replication: True]}
		shop: {postgres_database.present: [owner: staff, owner_recurse: True]}
		space: {postgres_tablespace.present: [directory: /srv/space/, owner: staff]}
		uuid-ossp: {postgres_extension.present: [maintenance_db: shop, schema: sales]}`),
		"[app:map[createdb:false password:true replication:true]]", "[shop:Parameters changed]", "[space:map[owner:staff]]", "[uuid-ossp:Upgraded]")
	h.Expect(logsIn("second")+"; "+psql("shop", "select distinct relowner::regrole from pg_class where relname in ('A b', 'c', 'v')"), "app\nstaff")
	expectChanges(t, h.Apply("sales: {postgres_schema.present: [dbname: shop, db_host: 127.0.0.1, db_user: app, db_password: second]}"), "[]")
	expectChanges(t, h.Apply("shop: {postgres_database.present: [encoding: UNICODE]}"), "[]")
	h.Conform(strings.Repeat("ü", 40) + ": {postgres_group.present: [groups: staff]}") // The server cuts the name.
	h.Conform(strings.Repeat("ü", 40) + ": postgres_group.absent")
	h.Refuses("shop: {postgres_database.present: [encoding: LATIN1]}", "wrong parameters")

	access := func(function string) string {
		var sls string
		for i, arguments := range []string{
			"object_type: table, object_name: A b, privileges: [select, INSERT]", "object_type: table, object_name: ALL, prepend: sales, privileges: [ALL]",
			"object_type: sequence, object_name: ALL, privileges: [USAGE]", "object_type: function, object_name: f(int), privileges: [EXECUTE]",
			"object_type: database, object_name: shop, privileges: [CREATE, TEMP]", "object_type: schema, object_name: sales, privileges: [USAGE]",
			"object_type: tablespace, object_name: space, privileges: [ALL]", "object_type: language, object_name: plpgsql, privileges: [USAGE]",
			"object_type: group, object_name: pg_monitor",
		} {
			sls += string(rune('a'+i)) + ": {" + function + "name: " + oddYAML + ", maintenance_db: shop, " + arguments + "]}\n"
		}
		return sls
	}
	rights := psql("shop", `select has_table_privilege(oid, '"A b"', 'insert with grant option'), has_table_privilege(oid, '"A b"', 'delete'),
		has_table_privilege(oid, 'sales.c', 'truncate'), pg_has_role(oid, 'pg_monitor', 'member') from pg_roles where rolname like 'é%'`)
	for _, step := range [][2]string{
		{"postgres_privileges.present: [", "f|f|t|t"},
		{"postgres_privileges.present: [grant_option: True, ", "t|f|t|t"},
		{"postgres_privileges.absent: [", "f|f|f|f"},
	} {
		if changed := h.Conform(access(step[0])).Changed(); len(changed) != 9 {
			t.Errorf("%s changed only %s", step[0], changed)
		}
		h.Expect(rights, step[1])
	}
	h.Refuses("app: {postgres_privileges.present: [object_type: table, object_name: nosuch, privileges: [SELECT]]}", "there is no table nosuch")
	h.Refuses("app: {postgres_privileges.present: [object_type: schema, object_name: public, privileges: ['USAGE; x']]}", "is not a privilege")

	h.Sh(psql("shop", "drop table sales.c"))
	h.Conform("uuid-ossp: {postgres_extension.absent: [maintenance_db: shop]}\nsales: {postgres_schema.absent: [dbname: shop]}")
	h.Conform("sales: {postgres_schema.absent: [dbname: shop]}\nshop: postgres_database.absent\nspace: postgres_tablespace.absent\napp: postgres_user.absent\nstaff: postgres_group.absent\n" +
		oddYAML + ": {postgres_database.absent: [], postgres_user.absent: []}")
	h.Expect(psql("postgres", "select oid from pg_roles where oid > 16383 union select oid from pg_database where oid > 16383"), "")
}

func testMySQL(t *testing.T, h *debian.Host) {
	sql := func(statement string) string {
		return shellquote.Join("mariadb", "--default-character-set=utf8mb4", "-Nre", statement)
	}
	grants := sql("show grants for app@localhost") + " | sed 1d | sort"
	expectChanges(t, h.Conform(`my_shop: {mysql_database.present: [character_set: utf8, collate: utf8_bin]}
		odd: {mysql_database.present: [name: `+oddYAML+`]}
		app: {mysql_user.present: [password: `+oddYAML+`]}
		oddone: {mysql_user.present: [name: `+oddYAML+`, host: '%', allow_passwordless: True]}
		dev: {mysql_user.present: [unix_socket: True]}
		reads: {mysql_grants.present: [grant: 'select,insert', database: my_shop.*, user: app]}
		oddgrant: {mysql_grants.present: [grant: all, database: "é'\"`+"`"+`; \\! x.*", user: `+oddYAML+`, host: '%', grant_option: True]}
		watches: {mysql_grants.present: [grant: replication client, database: '*.*', user: dev]}`),
		"[my_shop:Present]", "["+odd+":Present]", "[app:Present]", "["+odd+":Present]", "[dev:Present]", "[reads:Present]", "[oddgrant:Present]", "[watches:Present]")
	h.Expect(grants, "GRANT SELECT, INSERT ON `my\\_shop`.* TO `app`@`localhost`")
	h.Expect(shellquote.Join("env", "MYSQL_PWD="+odd, "mariadb", "-uapp", "-Ne", "select current_user()")+"; runuser -u dev -- mariadb -Ne 'select current_user()'", "app@localhost\ndev@localhost")
	h.Expect(sql("show databases like 'é%'"), odd)
	h.Sh(sql("create table my_shop.t (a int, b int)"))

	expectChanges(t, h.Conform(`my_shop: {mysql_database.present: [character_set: utf8mb4]}
		app: {mysql_user.present: [password_hash: '*2470C0C06DEE42FD1618BB99005ADCA2EC9D1E19']}
		reads: {mysql_grants.present: [grant: select, database: my_shop.*, user: app, revoke_first: True]}
		columns: {mysql_grants.present: [grant: 'update (a, b)', database: my_shop.t, user: app]}`),
		"[character_set:map[before:utf8mb3 now:utf8mb4]]", "[app:Updated]", "[reads:Present]", "[columns:Present]")
	h.Expect(grants+" | cut -c-15", "GRANT SELECT ON\nGRANT UPDATE (`")
	expectChanges(t, h.Apply("my_shop: {mysql_database.present: [connection_host: 127.0.0.1, connection_port: 3306, connection_user: app, connection_pass: password]}"), "[]")
	h.Refuses("x: {mysql_database.present: [connection_user: app, connection_pass: wrong]}", "Access denied")
	h.Refuses("x: mysql_user.present", "allow_passwordless")
	h.Refuses("x: {mysql_grants.present: [grant: select, database: my_shop.*, user: nosuch]}", "there is no MySQL user")
	h.Refuses("x: {mysql_grants.present: [grant: 'select; drop database mysql', database: my_shop.*, user: app]}", "not a list of privileges")

	h.Conform("tls: {mysql_grants.present: [grant: process, database: '*.*', user: dev, ssl_option: [SSL: True]]}")
	h.Expect(sql("select ssl_type from mysql.user where user = 'dev'"), "ANY")
	h.Conform(`reads: {mysql_grants.absent: [grant: all privileges, database: my_shop.*, user: app]}
		columns: {mysql_grants.absent: [grant: update, database: my_shop.t, user: app]}`)
	h.Expect(grants, "")
	h.Conform("my_shop: mysql_database.absent\napp: mysql_user.absent\n" + oddYAML + ": {mysql_database.absent: [], mysql_user.absent: [host: '%']}")
	h.Expect(sql("show databases like 'my\\_%'; show databases like 'é%'; select user from mysql.user where user = 'app' or host = '%'"), "")
}
