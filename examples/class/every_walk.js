// Slow: it follows every walk.
var knightProbability = function (n, k, row, column) {
  if (Math.min(row, column) < 0 || Math.max(row, column) >= n) return 0;
  if (k === 0) return 1;
  const moves = [[-2, -1], [-2, 1], [-1, -2], [-1, 2], [1, -2], [1, 2], [2, -1], [2, 1]];
  return moves.reduce((sum, [down, right]) => sum + knightProbability(n, k - 1, row + down, column + right) / 8, 0);
};
