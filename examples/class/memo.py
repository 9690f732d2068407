from functools import cache

MOVES = [(-2, -1), (-2, 1), (-1, -2), (-1, 2), (1, -2), (1, 2), (2, -1), (2, 1)]


class Solution:
    def knightProbability(self, n: int, k: int, row: int, column: int) -> float:
        @cache
        def chance(row: int, column: int, left: int) -> float:
            if not (0 <= row < n and 0 <= column < n):
                return 0.0
            if left == 0:
                return 1.0
            return sum(chance(row + down, column + right, left - 1) for down, right in MOVES) / 8

        return chance(row, column, k)


print(Solution().knightProbability(3, 2, 0, 0))
