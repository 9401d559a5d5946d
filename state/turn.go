package state

// turn is a mutex that may be held across a call to S3. Unlike a wait for a
// sync.Mutex, a wait for it lets testing/synctest's clock go on.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) Lock()   { t <- struct{}{} }
func (t turn) Unlock() { <-t }
