package accounts

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-crypt/x/crypt"
	"github.com/go-crypt/x/yescrypt"
	"golang.org/x/crypto/bcrypt"

	"github.com/natron-cm/natron/internal/host"
)

// Limit names one of the numbers that age a password, by its key in Salt's shadow.info.
type Limit string

// The limits count days; dates are days since 1970. FreeBSD has only Expire and
// ChangeBy, both in seconds since 1970.
const (
	LastChange Limit = "lstchg"
	MinDays    Limit = "min"
	MaxDays    Limit = "max"
	WarnDays   Limit = "warn"
	InactDays  Limit = "inact"
	Expire     Limit = "expire"
	ChangeBy   Limit = "change"
)

// Limits lists the limits that a platform has, in the order of its shadow file.
func Limits(p host.Platform) []Limit {
	if isFreeBSD(p) {
		return []Limit{ChangeBy, Expire}
	}
	return []Limit{LastChange, MinDays, MaxDays, WarnDays, InactDays, Expire}
}

// Shadow is the part of a local account that only root can read.
type Shadow struct {
	Name   string
	Hash   string
	Class  string        // FreeBSD's login class.
	Limits map[Limit]int // -1 where the file has none. Read only.
}

func (s Shadow) key() (string, int) { return s.Name, 0 }

// LookupShadow finds a local user's password and limits.
func LookupShadow(h host.Reader, name string) (Shadow, bool, error) {
	if foreseen, ok := forecastOf[Shadow](h).named(name); ok {
		return foreseen.entry, !foreseen.gone, nil
	}
	path := "/etc/shadow"
	if isFreeBSD(h.Platform) {
		path = "/etc/master.passwd"
	}
	t, err := readTable(h, path, func(fields []string) (Shadow, bool) { return parseShadow(h.Platform, fields) })
	if err != nil {
		return Shadow{}, false, err
	}
	s, found := t.named(name)
	return s, found, nil
}

func parseShadow(p host.Platform, fields []string) (Shadow, bool) {
	const fewestFields = 8
	if len(fields) < fewestFields {
		return Shadow{}, false
	}
	s, numbers := Shadow{Name: fields[0], Hash: fields[1], Limits: map[Limit]int{}}, fields[2:]
	if isFreeBSD(p) {
		s.Class, numbers = fields[4], fields[5:]
	}
	for i, limit := range Limits(p) {
		s.Limits[limit] = number(numbers[i])
	}
	return s, true
}

// number reads a field of digits; anything else is -1.
func number(field string) int {
	if n, err := strconv.Atoi(field); err == nil {
		return n
	}
	return -1
}

// LockMark is what a locked account's hash starts with.
func LockMark(p host.Platform) string {
	if isFreeBSD(p) {
		return "*LOCKED*"
	}
	return "!"
}

// HashPassword hashes a password for crypt(3) with md5, sha256, sha512 or blowfish.
// Without a salt it picks one at random.
func HashPassword(password, algorithm, salt string) (string, error) {
	if algorithm == "blowfish" && salt == "" {
		hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
		return string(hash), err
	}
	if salt == "" {
		salt = rand.Text()
	}
	id := map[string]string{"md5": "1", "sha256": "5", "sha512": "6"}[algorithm]
	if hash := cryptLike(password, "$"+id+"$"+salt); hash != "" {
		return hash, nil
	}
	return "", fmt.Errorf("cannot hash with %q: use sha512, sha256 or md5, or blowfish without a salt", algorithm)
}

// PasswordMatches reports whether a hash is of this password. One of an unknown kind is not.
func PasswordMatches(password, hash string) bool {
	switch {
	case strings.HasPrefix(hash, "$2"):
		return bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)) == nil
	case strings.HasPrefix(hash, "$y$"):
		again, err := yescrypt.Hash([]byte(password), []byte(hash))
		return err == nil && string(again) == hash
	}
	return hash != "" && cryptLike(password, hash) == hash
}

// cryptLike hashes a password with the method, rounds and salt of $id$[rounds=N$]salt, or gives "".
func cryptLike(password, setting string) string {
	parts := strings.Split(setting, "$")
	if len(parts) < 3 || parts[0] != "" {
		return ""
	}
	prefix, salt, rounds := "$"+parts[1]+"$", parts[2], 5000
	if count, ok := strings.CutPrefix(salt, "rounds="); ok && len(parts) > 3 {
		prefix, salt, rounds = prefix+salt+"$", parts[3], number(count)
	}
	salt = salt[:min(len(salt), 16)]
	var key []byte
	switch parts[1] {
	case "1":
		salt = salt[:min(len(salt), 8)]
		key = crypt.KeyMD5Crypt([]byte(password), []byte(salt))
	case "5":
		key = crypt.KeySHACrypt(sha256.New, []byte(password), []byte(salt), rounds)
	case "6":
		key = crypt.KeySHACrypt(sha512.New, []byte(password), []byte(salt), rounds)
	default:
		return ""
	}
	return prefix + salt + "$" + string(key)
}
