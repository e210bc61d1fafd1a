package registry

import "testing"

func FuzzKey(f *testing.F) {
	for _, seed := range []string{`hklm:\\Software\Ключ\`, "HKEY_USERS"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if key, err := ParseKey(text, false); err == nil {
			if again, err := ParseKey(key.String(), false); again != key {
				t.Errorf("%v is read back as %v, %v", key, again, err)
			}
		}
	})
}
