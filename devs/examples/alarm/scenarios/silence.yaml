# A short split is no alarm, and loses no opening. A board that stays silent is one, and so is a dead gateway.
project: ../fleet.yaml
duration: 6m
events:
  - { at: 10s, press: siren, button: arm }
  - { at: 40s, partition: [[back]] }
  - { at: 50s, heal: true }
  - { at: 80s, partition: [[front]] }
  - { at: 82s, pin: front, set: { 4: 1 } }
  - { at: 82150ms, pin: front, set: { 4: 0 } }
  - { at: 90s, heal: true }
  - { at: 130s, press: siren, button: arm }
  - { at: 170s, crash: hall }
  - { at: 215s, start: hall }
  - { at: 230s, press: siren, button: arm }
  - { at: 290s, crash: gateway }
expect:
  - off 0s..90s siren
  - on 108s..130s siren
  - off 135s..195s siren
  - on 206s..230s siren
  - off 235s..315s siren
  - on 330s..6m siren
