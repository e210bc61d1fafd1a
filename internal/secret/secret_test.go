package secret

import (
	"bytes"
	"encoding/base64"
	"log/slog"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

func TestASecretIsMaskedHoweverItIsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const core = "Zq7Xw9Kv3Jp5"
		text := rapid.StringMatching(`[a-z"'\\é:#]{0,6}`).Draw(t, "start") + core + rapid.StringMatching(`[a-z"'\\é:#]{0,6}`).Draw(t, "end")
		set := &Set{}
		set.Add(text, Marked)
		around := value.MapOf("k", rapid.StringMatching(`[a-z]{0,5}`).Draw(t, "before")+text+"!")
		json, _ := value.AppendJSON(nil, around, value.JSONOptions{ASCII: rapid.Bool().Draw(t, "ascii")})
		yaml, _ := saltyaml.Dump(around, saltyaml.Style{})
		for _, written := range []string{value.Repr(around), string(json), yaml} {
			if masked := set.Text(written); strings.Contains(masked, core) || set.In(written) != Marked {
				t.Fatalf("%s became %s", written, masked)
			}
		}
		if encoded := base64.StdEncoding.EncodeToString([]byte(around.Text("k"))); len(strings.ReplaceAll(set.Text(encoded), Mask, "")) > 16 {
			t.Fatalf("%s became %s", encoded, set.Text(encoded))
		}
	})
}

func TestAGuessedSecretIsMaskedElsewhereOnlyIfItIsLong(t *testing.T) {
	pillar := value.MapOf("db_password", "pw", "API-Token", "longenough", "PasswordAuthentication", "no", "word", "pw", "password", "password")
	set := &Set{}
	value.Walk(pillar, func(key, v value.Value, origin *value.Origin) value.Value {
		set.Learn(key, v, origin)
		return v
	})
	got := value.Repr(set.Value(value.NewList(pillar, "a longenough pw"), Guessed))
	want := "[{'db_password': '********', 'API-Token': '********', 'PasswordAuthentication': 'no', 'word': 'pw', 'password': '********'}, 'a ******** pw']"
	if got != want || pillar.Text("db_password") != "pw" || set.In("pw\n") != Guessed || set.In("a pw") != None {
		t.Errorf("got %s", got)
	}
	if set.Value(pillar, Marked) != pillar {
		t.Error("a guessed secret was masked at the level above")
	}
}

func TestStatesWhoseKeysDifferOnlyInASecretAreBothKept(t *testing.T) {
	set := &Set{}
	set.Add(value.NewList("first-secret", "other-secret", "result"), Fetched)
	masked := set.Value(value.MapOf("a first-secret", value.MapOf("result", true), "a other-secret", 2), Guessed)
	if got := value.Repr(masked); got != "{'a ********': {'result': True}, '2*a ********': 2}" {
		t.Errorf("got %s", got)
	}
}

func TestLogsAreMasked(t *testing.T) {
	set, out := &Set{}, &bytes.Buffer{}
	set.Add("line one\nline two\n", Fetched)
	slog.New(set.Handler(slog.NewTextHandler(out, nil))).With("a", "  line one").Info("saw line two", "b", []string{"line two"})
	if strings.Contains(out.String(), "line") || strings.Count(out.String(), Mask) != 3 {
		t.Error(out)
	}
}

func TestASecretIsMaskedInURLsMarkupAndOtherCases(t *testing.T) {
	set := &Set{}
	set.Add("p@s/s w<rd", Marked)
	for _, written := range []string{"p%40s/s%20w%3Crd", "p%40s%2Fs%20w%3Crd", "p%40s%2Fs+w%3Crd", "p@s/s w&lt;rd", "P@S/S W<RD", "cEBzL3MgdzxyZAo="} {
		if got := set.Text("(" + written + ")"); got != "("+Mask+")" {
			t.Errorf("%s became %s", written, got)
		}
	}
}

func TestAShortMarkedSecretIsMaskedAsAWord(t *testing.T) {
	set := &Set{}
	set.Add("xy", Marked)
	set.Add(value.MapOf("tls", "no"), Fetched)
	if got := set.Text("pw=xy xy proxy xyz no"); got != "pw=******** ******** proxy xyz no" {
		t.Errorf("got %s", got)
	}
	if set.In("pw=xy\n") != Marked || set.In("proxy no") != None {
		t.Error("a file's level does not go by whole words")
	}
}
