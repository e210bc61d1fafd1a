package hostname

import "testing"

func TestHostsFileSuppliesTheDomain(t *testing.T) {
	const hosts = "127.0.0.1 localhost localhost.localdomain db\n# 10.0.0.9 web.old.test web\n10.0.0.1\tweb.example.test web\r\n"
	for name, want := range map[string]string{"web": "web.example.test", "db": "db", "other": "other", "a.b": "a.b"} {
		if got := Qualify(name, hosts); got != want {
			t.Errorf("Qualify(%q) = %q, want %q", name, got, want)
		}
	}
}
