# On a bad network, and after a power cut, a door is open for 150 ms. Later, someone crosses the hall.
project: ../fleet.yaml
duration: 5m
network: { loss: 20% }
events:
  - { at: 20s, pin: back, set: { 4: 1 } } # not armed yet
  - { at: 22s, pin: back, set: { 4: 0 } }
  - { at: 50s, press: siren, button: arm }
  - { at: 52s, pin: front, set: { 4: 1 } } # on the way out
  - { at: 54s, pin: front, set: { 4: 0 } }
  - { at: 90s, crash: all }
  - { at: 100s, start: all }
  - { at: 160s, pin: back, set: { 4: 1 } }
  - { at: 160150ms, pin: back, set: { 4: 0 } }
  - { at: 190s, reboot: siren }
  - { at: 220s, press: siren, button: disarm }
  - { at: 235s, press: siren, button: arm }
  - { at: 275s, pin: hall, set: { 4: 1 } }
  - { at: 276s, pin: hall, set: { 4: 0 } }
expect:
  - off 0s..160s siren
  - on 170s..190s siren
  - on 208s..220s siren
  - off 228s..275s siren
  - on 285s..5m siren
