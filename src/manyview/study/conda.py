from manyview.engines.conda import main

main()
