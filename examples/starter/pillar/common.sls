contact: the operations team
