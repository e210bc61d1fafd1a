before: test.succeed_with_changes
restart: {system.reboot: [only_on_pending_reboot: False]}
resumed: test.succeed_without_changes
