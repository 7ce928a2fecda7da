"""What the runtime needs of the machine: the disk, processes, threads and git."""
