# The clocks went back this night, so 07:00 comes two minutes in. The tank runs dry just as a valve opens.
project: ../fleet.yaml
date: 2027-10-31T05:58:00Z
duration: 3m
events:
  - { at: 40s, sensor: bed-1, set: { soil: 20 } }
  - { at: 54s, sensor: tank, set: { level: 5 } }
  - { at: 70s, sensor: tank, set: { level: 50 } }
  - { at: 80s, sensor: bed-2, set: { soil: 20 } }
  - { at: 125s, sensor: bed-3, set: { soil: 20 } }
expect:
  - on 53s..54s bed-1
  - off 62s..3m bed-1 # an empty tank does not wait for the least run
  - on 95s..120s bed-2
  - off 125s..3m bed-1..bed-6
