// Package logon owns logging a Windows account on, so that a program can run as it.
package logon

import "errors"

// ErrNotSystem says that this process may not start one as another user.
var ErrNotSystem = errors.New("runas needs the privileges of SYSTEM: send the job to the minion's service")
