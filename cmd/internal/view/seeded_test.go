package view

import _ "github.com/kloi/kloi/graph/seeded"
