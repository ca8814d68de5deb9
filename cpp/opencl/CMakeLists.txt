add_backend()
