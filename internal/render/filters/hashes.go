package filters

import (
	"crypto/sha1" //nolint:gosec // Version 5 UUIDs are defined with it.
	"fmt"

	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/value"
)

func hashFilters() table {
	return table{
		"base64_encode": Invoker("hashutil.base64_b64encode"),
		"base64_decode": Invoker("hashutil.base64_b64decode"),
		"md5":           digest("md5"),
		"sha1":          digest("sha1"),
		"sha256":        digest("sha256"),
		"sha512":        digest("sha512"),
		"hmac":          Invoker("hashutil.hmac_signature"),
		"hmac_compute":  Invoker("hashutil.hmac_compute"),
		"uuid":          unary(nameUUID),
	}
}

func digest(algorithm string) jinja.Function {
	return func(c *jinja.Call) (value.Value, error) {
		var subject value.Value
		if err := c.Unpack("value", &subject); err != nil {
			return nil, err
		}
		return invoke(c, "hashutil.digest", subject, algorithm)
	}
}

// nameUUID is a version 5 UUID in Salt's namespace, 91633EBF-1C86-5E33-935A-28061F4B480E.
func nameUUID(v value.Value) (string, error) {
	const namespace = "\x91\x63\x3e\xbf\x1c\x86\x5e\x33\x93\x5a\x28\x06\x1f\x4b\x48\x0e"
	name, err := textOrBytes(v)
	sum := sha1.Sum([]byte(namespace + name)) //nolint:gosec // See the import.
	sum[6], sum[8] = sum[6]&0x0f|0x50, sum[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16]), err
}
