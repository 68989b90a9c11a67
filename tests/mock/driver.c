/* Goes by the name of NVIDIA's driver, which the daemon looks for before it loads card.c. */
__attribute__((visibility("default"))) const int mock_driver = 1;
