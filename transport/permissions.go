package transport

import "strings"

// Permissions confine a connection. Each is one subject pattern and not a list, because
// NATS takes an empty list to allow everything.
type Permissions struct {
	Publish   string
	Subscribe string
}

// Permissions lets p talk to the master and hear the master, under its own name alone.
func (p Principal) Permissions() Permissions {
	return Permissions{Publish: p.From(">"), Subscribe: p.To(">")}
}

// Applicant is a client with no certificate. It goes by a random name of its own choosing,
// which keeps other applicants from hearing its answers.
type Applicant string

// FromApplicants matches every applicant's request.
const FromApplicants = applicantPrefix + "*"

const applicantPrefix = "enrol."

// ApplicantOf returns who sent a request that FromApplicants matched.
func ApplicantOf(subject string) Applicant {
	return Applicant(strings.TrimPrefix(subject, applicantPrefix))
}

// Permissions lets a send requests to enrol and hear the answers. It reports false for a
// name that is short enough to guess or is not one plain token.
func (a Applicant) Permissions() (Permissions, bool) {
	ok := len(a) >= 26 && len(a) <= 64 && !strings.ContainsFunc(string(a), escaped)
	return Permissions{Publish: a.From(), Subscribe: a.To()}, ok
}

// From is the subject of a's requests.
func (a Applicant) From() string { return applicantPrefix + string(a) }

// To is the subject of the master's answers to a.
func (a Applicant) To() string { return "enrolled." + string(a) }
