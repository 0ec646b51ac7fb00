//! The functions of a token that simulation watches for or calls.

alloy_sol_types::sol! {
    function transfer(address to, uint256 amount);
    function transferFrom(address from, address to, uint256 amount);
    function approve(address spender, uint256 amount);
    function balanceOf(address holder) returns (uint256);
    function allowance(address owner, address spender) returns (uint256);
    function symbol() returns (string);
    function decimals() returns (uint8);
}
