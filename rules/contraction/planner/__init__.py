"""The sum-product planner.

`meanings` reads an op as a sum of products over named axes, which `products` can substitute into
one another. `stretches` cuts a program into parts that are planned alone, and `search` chooses
what to substitute, distribute and factor. `orders` finds an order of elimination for one product,
and `writing` spells it in the program's dialect.
"""
