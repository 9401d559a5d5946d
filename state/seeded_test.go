package state_test

import _ "github.com/kloi/kloi/graph/seeded"
