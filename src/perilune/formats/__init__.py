"""Motor and drag files, as people save them."""
