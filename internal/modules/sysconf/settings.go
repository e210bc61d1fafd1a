package sysconf

import (
	"context"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/settings"
	"github.com/natron-cm/natron/internal/value"
)

func settingFunctions() []call.Function {
	return []call.Function{
		call.Observer[GetZone]("timezone.get_zone"),
		call.Observer[ZoneCode]("timezone.get_zonecode"),
		call.Observer[ZoneOffset]("timezone.get_offset"),
		call.Observer[CompareZone]("timezone.zone_compare"),
		call.Changer[SetZone]("timezone.set_zone"),
		call.Observer[GetClock]("timezone.get_hwclock"),
		call.Changer[SetClock]("timezone.set_hwclock"),
		call.Observer[GetLocale]("locale.get_locale"),
		call.Observer[ListLocales]("locale.list_avail"),
		call.Observer[HasLocale]("locale.avail"),
		call.Changer[SetLocale]("locale.set_locale"),
		call.Changer[GenerateLocale]("locale.gen_locale"),
		call.Observer[ShowAnswers]("debconf.show"),
		call.Observer[Selections]("debconf.get_selections"),
		call.Changer[SetAnswer]("debconf.set"),
		call.Observer[SysrcGet]("sysrc.get"),
		call.Changer[SysrcSet]("sysrc.set"),
		call.Changer[SysrcRemove]("sysrc.remove"),
	}
}

// GetZone returns the name of the system's time zone.
type GetZone struct{}

func (GetZone) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return settings.Zone(s.Host)
}

// ZoneCode returns the time zone's abbreviation, such as CET.
type ZoneCode struct{}

func (ZoneCode) Call(context.Context, *call.Scope) (value.Value, error) {
	now, err := localNow()
	return now.Format("MST"), err
}

// ZoneOffset returns the time zone's offset from UTC, such as +0100.
type ZoneOffset struct{}

func (ZoneOffset) Call(context.Context, *call.Scope) (value.Value, error) {
	now, err := localNow()
	return now.Format("-0700"), err
}

// Zone is the argument that names a time zone.
type Zone struct {
	Name string `arg:"timezone,required"` // The zone, such as Europe/Paris.
}

// CompareZone says whether the system is in a time zone.
type CompareZone struct{ Zone }

func (f CompareZone) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	changes, err := settings.SetZone(s.Host, f.Name)
	return len(changes) == 0, err
}

// SetZone puts the system in a time zone.
type SetZone struct{ Zone }

func (f SetZone) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return answering(ctx, h, true)(settings.SetZone(h.Reader, f.Name))
}

// GetClock says what the hardware clock is in: UTC or localtime.
type GetClock struct{}

func (GetClock) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	if utc, err := settings.ClockIsUTC(s.Host); !utc {
		return "localtime", err
	}
	return "UTC", nil
}

// SetClock puts the hardware clock in UTC or local time.
type SetClock struct {
	Clock string `arg:"clock,required" choices:"UTC,localtime"` // Which of the two.
}

func (f SetClock) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return answering(ctx, h, true)(settings.SetClock(h.Reader, f.Clock == "UTC"))
}

// Locale is the argument that names a locale.
type Locale struct {
	Name string `arg:"locale,required"` // The locale, such as en_US.UTF-8.
}

// GetLocale returns the system's LANG.
type GetLocale struct{}

func (GetLocale) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return settings.Locale(s.Host)
}

// ListLocales lists the locales that can be used.
type ListLocales struct{}

func (ListLocales) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return list(settings.Locales(ctx, s.Host))
}

// HasLocale says whether a locale can be used.
type HasLocale struct{ Locale }

func (f HasLocale) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return settings.HasLocale(ctx, s.Host, f.Name)
}

// SetLocale sets the system's LANG.
type SetLocale struct{ Locale }

func (f SetLocale) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return answering(ctx, h, true)(settings.SetLocale(ctx, h.Reader, f.Name))
}

// GenerateLocale makes a locale usable.
type GenerateLocale struct {
	Locale
	_ struct{} `unsupported:"verbose"`
}

func (f GenerateLocale) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return answering(ctx, h, true)(settings.GenerateLocale(ctx, h.Reader, f.Name))
}

// NewAnswer words a value as debconf does.
func NewAnswer(pkg, question, kind string, v value.Value) settings.Answer {
	text := value.Str(v)
	if kind == "boolean" {
		text = strconv.FormatBool(value.Truthy(v) && !strings.EqualFold(text, "false"))
	} else if v == nil {
		text = ""
	}
	return settings.Answer{Package: pkg, Question: question, Type: kind, Value: text}
}

// ShowAnswers lists a package's questions, each with its type and value, or returns None. Passwords are left empty.
type ShowAnswers struct {
	Name string `arg:"name,required"` // The package.
}

func (f ShowAnswers) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	all, err := Selections{true}.byPackage(ctx, s.Host)
	return all.At(f.Name), err
}

// Selections lists each package's questions, with their types and values. Passwords are left empty.
type Selections struct {
	Empty bool `arg:"fetchempty" default:"true"` // Include questions with no answer.
}

func (f Selections) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.byPackage(ctx, s.Host)
}

func (f Selections) byPackage(ctx context.Context, h host.Reader) (*value.Map, error) {
	answers, err := settings.Answers(ctx, h)
	all := value.NewMap(0)
	for _, a := range answers {
		if a.Value == "" && !f.Empty {
			continue
		} else if !all.Has(a.Package) {
			all.Set(a.Package, value.NewList())
		}
		if a.Type == "password" {
			a.Value = ""
		}
		all.At(a.Package).(*value.List).Append(value.NewList(a.Question, a.Type, a.Value))
	}
	return all, err
}

// SetAnswer gives debconf an answer.
type SetAnswer struct {
	Package  string      `arg:"package,required"`  // The package.
	Question string      `arg:"question,required"` // The question.
	Type     string      `arg:"type,required"`     // Its type, such as string or boolean.
	Value    value.Value `arg:"value,required"`    // The answer.
	More     []string    `arg:"*"`                 // Further words of the answer.
}

func (f SetAnswer) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	answer := NewAnswer(f.Package, f.Question, f.Type, f.Value)
	answer.Value = strings.Join(append([]string{answer.Value}, f.More...), " ")
	return answering(ctx, h, true)(settings.SetAnswers([]settings.Answer{answer}))
}

// RCFiles holds the arguments that say which of FreeBSD's rc files are meant.
type RCFiles struct {
	File string `arg:"file"` // One file, in place of the usual ones.
	Jail string `arg:"jail"` // The name or id of the jail whose files they are.
}

// RC returns the files.
func (f RCFiles) RC() settings.RC { return settings.RC(f) }

// RCValue is the value of an rc variable, where a boolean is YES or NO.
type RCValue string

// DecodeArg implements args.Decoder.
func (r *RCValue) DecodeArg(v value.Value, typed string) error {
	if on, isBool := v.(bool); isBool {
		v, typed = map[bool]string{true: "YES", false: "NO"}[on], ""
	}
	return (*args.Text)(r).DecodeArg(v, typed)
}

// SysrcGet returns FreeBSD's rc variables under the files that set them, or None.
type SysrcGet struct {
	Name     string `arg:"name"`            // One variable; all by default.
	Defaults bool   `arg:"includeDefaults"` // Include those that only have their default.
	RCFiles
}

func (f SysrcGet) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if f.Name == "" {
		all, err := f.RC().All(ctx, s.Host, f.Defaults)
		return settings.ByFile(all), err
	}
	found, err := f.RC().Get(ctx, s.Host, f.Name)
	return settings.ByFile(found), err
}

// SysrcSet sets one of FreeBSD's rc variables.
type SysrcSet struct {
	Name  string  `arg:"name,required"`  // The variable.
	Value RCValue `arg:"value,required"` // Its value. True and False are written as YES and NO.
	RCFiles
}

func (f SysrcSet) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	old, err := f.RC().Get(ctx, h.Reader, f.Name)
	changes, now := f.RC().Set(old, f.Name, string(f.Value))
	return answering(ctx, h, settings.ByFile(now))(changes, err)
}

// SysrcRemove unsets one of FreeBSD's rc variables.
type SysrcRemove struct {
	Name string `arg:"name,required"` // The variable.
	RCFiles
}

func (f SysrcRemove) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	old, err := f.RC().Get(ctx, h.Reader, f.Name)
	return answering(ctx, h, f.Name+" removed")(f.RC().Remove(old), err)
}
