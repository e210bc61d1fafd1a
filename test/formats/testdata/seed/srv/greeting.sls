from-a-state: test.succeed_without_changes
