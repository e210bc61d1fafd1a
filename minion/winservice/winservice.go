// Package winservice owns the minion as a Windows service: installing it, answering the service
// control manager, and the event log.
package winservice

// Name is the name of the service, and of its source in the Application event log.
const Name = "natron-minion"
